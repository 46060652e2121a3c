// Package zlib is the Go half of the zlib module. Call it on the loop's goroutine; its jobs run on any.
package zlib

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

const (
	gzipMagic = "\x1f\x8b"
	unixOS    = 3 // in a gzip header
)

// settings say what is to be done to the bytes.
type settings struct {
	format        string // gzip, zlib, raw, brotli, or "either" of the first two
	compress      bool
	level, window int
	dictionary    []byte
	partial       bool // compressed input may stop short
}

func settingsOf(a work.Args) settings {
	get := a.Argument(0).ToObject(a.Host.VM()).Get
	return settings{
		format: get("format").String(), compress: get("compress").ToBoolean(), partial: get("partial").ToBoolean(),
		level: int(get("level").ToInteger()), window: int(get("window").ToInteger()),
		dictionary: bytes.Clone(buffer.Bytes(get("dictionary"))),
	}
}

type compressor interface {
	io.WriteCloser
	Flush() error
	Reset(io.Writer)
}

// spares holds a *sync.Pool of compressors for each spareKey. A new one clears
// about a megabyte, which takes far longer than compressing a typical response.
var spares sync.Map

type spareKey struct {
	format        string
	level, window int
}

// compressor returns one that writes to w, and the function to call once it is closed.
func (s settings) compressor(w io.Writer) (c compressor, release func()) {
	if s.dictionary != nil {
		return s.newCompressor(w), func() {}
	}
	entry, _ := spares.LoadOrStore(spareKey{s.format, s.level, s.window}, &sync.Pool{})
	pool := entry.(*sync.Pool)
	if c, _ = pool.Get().(compressor); c == nil {
		c = s.newCompressor(w)
	} else {
		c.Reset(w)
	}
	if member, ok := c.(*gzip.Writer); ok {
		member.OS = unixOS
	}
	return c, func() { pool.Put(c) }
}

// newCompressor ignores errors, which only a level that JavaScript has refused could cause.
func (s settings) newCompressor(w io.Writer) (c compressor) {
	switch s.format {
	case "gzip":
		c, _ = gzip.NewWriterLevel(w, s.level)
	case "zlib":
		c, _ = zlib.NewWriterLevelDict(w, s.level, s.dictionary)
	case "raw":
		c, _ = flate.NewWriterDict(w, s.level, s.dictionary)
	default:
		c = brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: s.level, LGWin: s.window})
	}
	return c
}

// decompress copies to w what r stands for. An error of w's is returned as it is.
func (s settings) decompress(w io.Writer, r io.Reader) error {
	err := s.expand(w, bufio.NewReader(r))
	if _, ours := errors.AsType[*host.Error](err); ours || err == nil {
		return err
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		if s.partial {
			return nil
		}
		return failure("Z_BUF_ERROR", -5, "unexpected end of file")
	case errors.Is(err, zlib.ErrDictionary) && s.dictionary == nil:
		return failure("Z_NEED_DICT", 2, "Missing dictionary")
	case errors.Is(err, zlib.ErrDictionary):
		return failure("Z_NEED_DICT", 2, "Bad dictionary")
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zlib.ErrHeader):
		return failure("Z_DATA_ERROR", -3, "incorrect header check")
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zlib.ErrChecksum):
		return failure("Z_DATA_ERROR", -3, "incorrect data check")
	}
	return failure("Z_DATA_ERROR", -3, err.Error())
}

func failure(code string, errno int, message string) error {
	return &host.Error{Message: message, Props: map[string]any{"code": code, "errno": errno}}
}

func (s settings) expand(w io.Writer, source *bufio.Reader) (err error) {
	if s.format == "either" {
		s.format = "zlib"
		if magic, _ := source.Peek(len(gzipMagic)); string(magic) == gzipMagic {
			s.format = "gzip"
		}
	}
	var r io.Reader
	switch s.format {
	case "gzip":
		return gunzip(w, source)
	case "zlib":
		if r, err = zlib.NewReaderDict(source, s.dictionary); err != nil {
			return err
		}
	case "raw":
		r = flate.NewReaderDict(source, s.dictionary)
	default:
		r = brotli.NewReader(source)
	}
	_, err = io.Copy(w, r)
	return err
}

// gunzip reads member after member. Zeros after the last are padding, which gzip.Reader would refuse.
func gunzip(w io.Writer, source *bufio.Reader) error {
	var member gzip.Reader
	for {
		if magic, err := source.Peek(len(gzipMagic)); err == nil && string(magic) != gzipMagic {
			return gzip.ErrHeader
		}
		if err := member.Reset(source); err != nil {
			return err
		}
		member.Multistream(false)
		if _, err := io.Copy(w, &member); err != nil {
			return err
		}
		if next, err := source.Peek(1); err != nil || next[0] == 0 {
			return nil
		}
	}
}
