package querystring

import (
	"net/url"
	"testing"
)

func TestUnescapeKeepsMalformedEscapes(t *testing.T) {
	for text, want := range map[string]string{"%": "%", "%4": "%4", "%zz%41": "%zzA", "%%41%": "%A%", "%4z": "%4z"} {
		if got := string(unescape(text)); got != want {
			t.Errorf("unescape(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzUnescapeAgreesWithNetURL(f *testing.F) {
	f.Add("a+b%20%C3%a9%ff")
	f.Add("%4")
	f.Fuzz(func(t *testing.T, text string) {
		got := string(unescape(text))
		if want, err := url.PathUnescape(text); err == nil && got != want {
			t.Errorf("unescape(%q) = %q, want %q", text, got, want)
		}
	})
}
