package oci

import (
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// OPMVersion is the release of opm whose code olmgraph links.
const OPMVersion = "v1.73.0"

const (
	opmModule = "github.com/operator-framework/operator-registry"
	// maxOPMBase bounds the layers of a base that is searched for opm, as they are
	// sent. It spares the download of a whole distribution.
	maxOPMBase    = 128 << 20
	maxOPMProgram = 256 << 20
)

// runsLinkedOPM reports whether the image's entrypoint is opm of OPMVersion. Only
// that can be given a cache: the cache holds opm's answers ready-made, and its
// check does not notice those of another release.
//
// The result depends only on the image. So the error is the registry's, and an
// image that cannot be made sense of has no opm.
func (v variant) runsLinkedOPM() (bool, error) {
	image, config, err := v.open()
	if err != nil {
		return false, err
	}
	_, size, err := layersOf(image)
	if err != nil || size > maxOPMBase || !startsOPM(config.Config) {
		return false, err
	}
	program := config.Config.Entrypoint[0]
	if !path.IsAbs(program) {
		return false, nil
	}
	// In many bases /bin is a link to /usr/bin.
	u := newUnpacker([]string{program, "/usr" + program}, maxOPMProgram)
	err = u.image(image)
	if passing(err) || is[*transport.Error](err) || is[*url.Error](err) {
		return false, err
	}
	data, missing := fs.ReadFile(u.tree, path.Clean(program)[1:])
	return err == nil && missing == nil && isLinkedOPM(data), nil
}

func startsOPM(config v1.Config) bool {
	return len(config.Entrypoint) == 1 && path.Base(config.Entrypoint[0]) == "opm"
}

// isLinkedOPM reads what Go records in a program, which is not run. A release of
// opm is given its version by a flag of the linker.
func isLinkedOPM(program []byte) bool {
	info, err := buildinfo.Read(bytes.NewReader(program))
	if err != nil || info.Path != opmModule+"/cmd/opm" || info.Main.Replace != nil {
		return false
	}
	for _, setting := range info.Settings {
		words := strings.Fields(strings.ReplaceAll(setting.Value, "'", ""))
		if setting.Key == "-ldflags" && slices.Contains(words, opmModule+"/cmd/opm/version.opmVersion="+OPMVersion) {
			return true
		}
	}
	return info.Main.Version == OPMVersion
}
