package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

// syntaxError reports text that is not TOML, with the right line where the slip is a common one.
func (d *decoder) syntaxError(err error) {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		d.errorf(1, "%v", err)
		return
	}
	line := parseErr.Position.Line
	d.errorf(line, "%s%s", parseErr.Message, d.cure(line))
}

func (d *decoder) cure(line int) string {
	text := d.source(line)
	key, value, isPair := strings.Cut(text, "=")
	key = strings.TrimSpace(key)
	switch {
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return "; save the file as UTF-8"
	case strings.Contains(text, "\r"):
		return "; save the file with LF or CRLF line endings"
	case strings.HasPrefix(text, "```"):
		return "; remove the lines of the Markdown fence"
	case strings.Contains(key, `\`):
		return "; write folders with / on every system" + d.withSlashes(line)
	case strings.ContainsAny(text, "“”‘’"):
		return "; use plain quotes: " + strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(text)
	case isPair && strings.ContainsAny(key, "/(*") && !strings.ContainsAny(key, `"'`):
		return "; quote the name: " + strconv.Quote(key) + " =" + value
	}
	fixed := regexp.MustCompile(`(?i)(=\s*)(never|always|auto)\b`).ReplaceAllString(text, `$1"$2"`)
	fixed = regexp.MustCompile(`(?i)=\s*(true|false)\b`).ReplaceAllStringFunc(fixed, strings.ToLower)
	if fixed != text {
		return "; write: " + fixed
	}
	return ""
}
