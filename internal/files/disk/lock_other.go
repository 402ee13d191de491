//go:build !windows

package disk

import (
	"os"

	"github.com/gofrs/flock"
)

func folderLock(folder string) *flock.Flock { return flock.New(folder, flock.SetFlag(os.O_RDONLY)) }
