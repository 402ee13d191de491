package disk

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// folderLock stands a temporary file in for the folder, which Windows cannot
// lock.
func folderLock(folder string) *flock.Flock {
	sum := sha256.Sum256([]byte(strings.ToLower(folder)))
	return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("olmgraph-%x.lock", sum[:12])))
}
