package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestParseBound(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("env=prod", 0o777); err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]boundRef{
		"catalog":                        {"", "catalog"},
		"-":                              {"", "-"},
		"vendor=catalog":                 {"vendor", "catalog"},
		"my.vendor-1=-":                  {"my.vendor-1", "-"},
		"vendor=a=b":                     {"vendor", "a=b"},
		"vendor=env=prod":                {"vendor", "env=prod"},
		"vendor=docker://example.com/c":  {"vendor", "docker://example.com/c"},
		"env=prod":                       {"", "env=prod"},
		"./env=test":                     {"", "./env=test"},
		"out/env=test":                   {"", "out/env=test"},
		"git:main:env=test":              {"", "git:main:env=test"},
		"oci://env=test":                 {"", "oci://env=test"},
		"docker://example.com/c:env=one": {"", "docker://example.com/c:env=one"},
		"=catalog":                       {"", "=catalog"},
	} {
		got, err := parseBound([]string{value, value})
		if err != nil || !slices.Equal(got, boundRefs{want}) {
			t.Errorf("%s gives %v, %v; want %v", value, got, err, want)
		}
	}
	for values, want := range map[string]string{"vendor=": "names no catalog", "a=- b=-": "standard input"} {
		if _, err := parseBound(strings.Fields(values)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want an error with %q", values, err, want)
		}
	}
}
