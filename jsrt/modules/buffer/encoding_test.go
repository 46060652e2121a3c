package buffer

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
)

func FuzzTextKeepsBytes(f *testing.F) {
	for _, seed := range []string{"", "ab", "é€😀!", "\x00\xd8\xff\xfe", "\xfb\xff\xbf\x80\x00\x01"} {
		f.Add([]byte(seed))
	}
	vm := goja.New()
	f.Fuzz(func(t *testing.T, b []byte) {
		for e, lossless := range map[Encoding]bool{
			Latin1: true, Hex: true, Base64: true, Base64URL: true, UTF16: len(b)%2 == 0, UTF8: utf8.Valid(b),
		} {
			if got := e.Encode(e.Decode(vm, b).(goja.String)); lossless && !bytes.Equal(got, b) {
				t.Errorf("%x came back from %s as %x", b, e, got)
			}
		}
	})
}

func FuzzBase64SkipsOtherCharacters(f *testing.F) {
	f.Add("aGVsbG8-_w", uint(3))
	f.Add("aGk=aGk=", uint(1))
	f.Fuzz(func(t *testing.T, text string, at uint) {
		at %= uint(len(text) + 1)
		if got, want := parseBase64(text[:at]+"*"+text[at:]), parseBase64(text); !bytes.Equal(got, want) {
			t.Errorf("%q is %x, but %x with a stray character at %d", text, want, got, at)
		}
	})
}

func TestBytesSharesTheMemoryOfAView(t *testing.T) {
	vm := goja.New()
	store := []byte{0, 1, 2, 3, 4, 5, 6, 7}
	if err := vm.Set("store", vm.NewArrayBuffer(store)); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{"new Uint8Array(store, 2, 4)", "new Int16Array(store, 2, 2)", "new DataView(store, 2, 4)"} {
		view, err := vm.RunString(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := Bytes(view); len(got) != 4 || &got[0] != &store[2] {
			t.Errorf("%s gave %v, want bytes 2 to 5 of the store itself", source, got)
		}
	}
}
