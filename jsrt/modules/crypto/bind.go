// Package crypto is the Go half of the crypto module: digests, key derivation
// and random bytes. Call it on the loop's goroutine; its jobs run on any.
package crypto

import (
	"bytes"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/subtle"
	"fmt"

	"github.com/dop251/goja"
	"golang.org/x/crypto/scrypt"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// Bind makes the Go half of the module.
func Bind(h host.Host) *goja.Object {
	object := work.Offer(h, map[string]work.Operation{
		"pbkdf2": derivePBKDF2, "scrypt": deriveScrypt, "hkdf": deriveHKDF, "randomFill": randomFill, "sum": sum,
	})
	for name, fn := range map[string]func(work.Args) goja.Value{
		"hashes": hashes, "isHash": isHash, "start": start, "update": update, "digest": digest, "copy": copyState,
		"equal": equal, "uuid": uuid,
	} {
		work.Define(h, object, name, fn)
	}
	return object
}

// deriveKey is the job of an operation whose arguments begin (password, salt, length).
// The first two are copied, so that the caller may wipe them at once.
func deriveKey(a work.Args, derive func(password, salt []byte, length int) ([]byte, error)) host.Job {
	password, salt, length := bytes.Clone(a.Bytes(0)), bytes.Clone(a.Bytes(1)), a.Int(2)
	return func() (host.Result, error) {
		if length == 0 {
			return buffer.Result(a.Host, nil), nil
		}
		key, err := derive(password, salt, length)
		if err != nil {
			return nil, &host.Error{Class: "RangeError", Message: err.Error()}
		}
		return buffer.Result(a.Host, key), nil
	}
}

// pbkdf2(password, salt, length, hash, iterations)
func derivePBKDF2(a work.Args) host.Job {
	algorithm, iterations := findHash(a.String(3)), a.Int(4)
	return deriveKey(a, func(password, salt []byte, length int) ([]byte, error) {
		return pbkdf2.Key(algorithm, string(password), salt, iterations, length)
	})
}

// scrypt(password, salt, length, N, r, p)
func deriveScrypt(a work.Args) host.Job {
	n, r, p := a.Int(3), a.Int(4), a.Int(5)
	return deriveKey(a, func(password, salt []byte, length int) ([]byte, error) {
		return scrypt.Key(password, salt, n, r, p, length)
	})
}

// hkdf(key, salt, length, hash, info)
func deriveHKDF(a work.Args) host.Job {
	algorithm, info := findHash(a.String(3)), a.String(4)
	return deriveKey(a, func(key, salt []byte, length int) ([]byte, error) {
		return hkdf.Key(algorithm, key, salt, info, length)
	})
}

// randomFill(view, start, end)
func randomFill(a work.Args) host.Job {
	room := buffer.Window(a.Bytes(0), int64(a.Int(1)), int64(a.Int(2)))
	return func() (host.Result, error) {
		_, err := rand.Read(room)
		return nil, err
	}
}

// equal(a, b)
func equal(a work.Args) goja.Value {
	return a.Host.VM().ToValue(subtle.ConstantTimeCompare(a.Bytes(0), a.Bytes(1)) == 1)
}

// uuid() is of version 4.
func uuid(a work.Args) goja.Value {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return a.Host.VM().ToValue(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}
