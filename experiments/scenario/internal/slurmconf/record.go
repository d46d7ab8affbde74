package slurmconf

import (
	"fmt"
	"slices"
	"strings"
)

// A setting is one Key=Value.
type setting struct {
	key, value string
	file       string
	line       int
}

func (s setting) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %s", s.file, s.line, s.key, fmt.Sprintf(format, args...))
}

// as returns another setting with the same file and line.
func (s setting) as(key, value string) setting { return setting{key, value, s.file, s.line} }

// withoutNull empties a value that is "(null)" or "N/A".
func (s setting) withoutNull() setting {
	if s.value == "(null)" || strings.EqualFold(s.value, "N/A") {
		s.value = ""
	}
	return s
}

// words splits a list at its commas.
func words(s setting) []string {
	return strings.FieldsFunc(s.value, func(sign rune) bool { return sign == ',' || sign == ' ' })
}

// A record holds settings by their keys in lower case.
type record map[string]setting

func (r record) put(s setting) { r[strings.ToLower(s.key)] = s.withoutNull() }

// first returns the first of some settings that a record has.
func (r record) first(keys ...string) setting {
	for _, key := range keys {
		if s, ok := r[key]; ok {
			return s
		}
	}
	return setting{}
}

// file names the file that a record came from.
func (r record) file() string { return r.first(sortedKeys(r)...).file }

func (r record) lower(key string) string { return strings.ToLower(r[key].value) }

// lists reports whether a comma-separated value has one of some words.
func (r record) lists(key string, words ...string) bool {
	return slices.ContainsFunc(strings.Split(r.lower(key), ","), func(word string) bool { return slices.Contains(words, strings.TrimSpace(word)) })
}

// renamed returns the settings that keys lists, under their new names.
func (r record) renamed(keys map[string]string) record {
	out := record{}
	for from, to := range keys {
		if s, ok := r[from]; ok {
			s.key = to
			out.put(s)
		}
	}
	return out
}
