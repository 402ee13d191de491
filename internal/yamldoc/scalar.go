package yamldoc

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// scalar is what YAML 1.1, as Kubernetes and opm apply it, makes of a text.
type scalar struct {
	kind Kind
	// text is a string's value, and the JSON form of anything else.
	text    string
	float   float64
	isFloat bool
}

var decimal = regexp.MustCompile(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)

func resolve(y *element) scalar {
	switch {
	case y.kind != String:
		return resolvePlain(y.raw)
	case y.rare != nil && y.rare.binary != nil:
		return scalar{kind: String, text: *y.rare.binary}
	}
	return scalar{kind: String, text: y.text()}
}

// mayNotBeText marks the first bytes of null, the booleans and numbers.
var mayNotBeText = byteSet("~nNyYtTfFoO+-.0123456789")

// inNumber marks the bytes that a number in any base may have.
var inNumber = byteSet("0123456789abcdefABCDEFxXoO+-._")

func resolvePlain(s string) scalar {
	if s != "" && !mayNotBeText[s[0]] {
		return scalar{kind: String, text: s}
	}
	switch s {
	case "", "~", "null", "Null", "NULL":
		return scalar{kind: Null, text: "null"}
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return scalar{kind: Bool, text: "true"}
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return scalar{kind: Bool, text: "false"}
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return scalar{kind: Number, text: s, float: math.NaN(), isFloat: true}
	}
	if c := s[0]; c != '+' && c != '-' && c != '.' && (c < '0' || c > '9') || strings.Count(s, ".") > 1 {
		return scalar{kind: String, text: s}
	}
	for i := range len(s) {
		if !inNumber[s[i]] {
			return scalar{kind: String, text: s}
		}
	}
	digits := s
	if s[0] != '.' {
		digits = strings.ReplaceAll(s, "_", "")
		if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return scalar{kind: Number, text: strconv.FormatInt(i, 10)}
		}
		if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
			return scalar{kind: Number, text: strconv.FormatUint(u, 10)}
		}
	}
	if s[0] == '.' || decimal.MatchString(digits) {
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			text, _ := json.Marshal(f) // finite, so it cannot fail
			return scalar{kind: Number, text: string(text), float: f, isFloat: true}
		}
	}
	return scalar{kind: String, text: s}
}

// asKey returns the text that the scalar becomes where only text can stand.
func (s scalar) asKey() string {
	if s.isFloat {
		return strconv.FormatFloat(s.float, 'g', -1, 32)
	}
	return s.text
}
