package openshift

import (
	"fmt"
	"math"
	"strings"

	"github.com/blang/semver/v4"
)

// TypeLimit is the type of the property with which a bundle, while it is installed,
// keeps OpenShift from being upgraded past a version.
const TypeLimit = "olm.maxOpenShiftVersion"

// ParseLimit reads the JSON value of a TypeLimit as OpenShift does. It is written
// both as text and as a number.
func ParseLimit(value []byte) (Version, error) {
	v, err := semver.ParseTolerant(strings.Trim(string(value), `"`))
	if err != nil || !v.EQ(semver.Version{Major: v.Major, Minor: v.Minor}) {
		return Version{}, fmt.Errorf("%s is not MAJOR.MINOR", value)
	}
	return Version{int(min(v.Major, math.MaxInt16)), int(min(v.Minor, math.MaxInt16))}, nil
}

// lastOf4 is the release that is also called 5.0.
var lastOf4 = Version{4, 23}

// release gives the two names of one release the same value.
func (v Version) release() Version {
	if v == lastOf4 {
		return Version{5, 0}
	}
	return v
}

// Allows reports whether a bundle with the limit v lets OpenShift be upgraded from
// a version to the next minor one.
func (v Version) Allows(from Version) bool {
	from = from.release()
	return v.release().Compare(Version{from.Major, from.Minor + 1}) >= 0
}

// Before reports whether v is an earlier release than w.
func (v Version) Before(w Version) bool { return v.release().Compare(w.release()) < 0 }

// Number returns the version without its v, as in 4.16.
func (v Version) Number() string { return v.String()[1:] }

// Kubernetes returns the minor version of Kubernetes 1 that the release has.
func (v Version) Kubernetes() int {
	const ahead = 13 // 4.3 has Kubernetes 1.16, and each release since has the next
	if v.Major > lastOf4.Major {
		return lastOf4.Minor + v.Minor + ahead
	}
	return v.Minor + ahead
}

// Upgrades returns each version that a cluster has on its way from one to another,
// both included. OpenShift is upgraded one minor version at a time.
func Upgrades(from, to Version) ([]Version, error) {
	switch {
	case from.Major < 4 || to.Major > 5 || from.Major < to.Major && from.Compare(lastOf4) > 0:
		return nil, fmt.Errorf("no upgrades are known from OpenShift %s to %s", from.Number(), to.Number())
	case from.Compare(to) > 0:
		return nil, fmt.Errorf("OpenShift cannot go back from %s to %s", from.Number(), to.Number())
	}
	all := []Version{from}
	for v := from; v.release() != to.release(); all = append(all, v) {
		if v.Major < to.Major {
			v = v.release()
		}
		if v.Minor++; v.Major < to.Major {
			v = v.release()
		}
	}
	return all, nil
}
