package crypto

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"hash"
	"strings"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// slowInput is the size from which hashing takes long enough to be worth announcing as a blocking call.
const slowInput = 64 << 10

var algorithms = []struct {
	name string
	new  func() hash.Hash
}{
	{"md5", md5.New},
	{"sha1", sha1.New},
	{"sha224", sha256.New224},
	{"sha256", sha256.New},
	{"sha3-224", func() hash.Hash { return sha3.New224() }},
	{"sha3-256", func() hash.Hash { return sha3.New256() }},
	{"sha3-384", func() hash.Hash { return sha3.New384() }},
	{"sha3-512", func() hash.Hash { return sha3.New512() }},
	{"sha384", sha512.New384},
	{"sha512", sha512.New},
	{"sha512-224", sha512.New512_224},
	{"sha512-256", sha512.New512_256},
}

// findHash knows OpenSSL's other spellings too, such as SHA-256 and RSA-SHA256. It returns nil if there is none.
func findHash(name string) func() hash.Hash {
	name = strings.Replace(strings.TrimPrefix(strings.ToLower(name), "rsa-"), "sha-", "sha", 1)
	for _, algorithm := range algorithms {
		if algorithm.name == name {
			return algorithm.new
		}
	}
	return nil
}

// hashes()
func hashes(a work.Args) goja.Value {
	var names []any
	for _, algorithm := range algorithms {
		names = append(names, algorithm.name)
	}
	return a.Host.VM().NewArray(names...)
}

// isHash(name)
func isHash(a work.Args) goja.Value { return a.Host.VM().ToValue(findHash(a.String(0)) != nil) }

// state is a hash in progress. It has no exported names, so JavaScript can only hand it back.
type state struct{ hash hash.Hash }

func stateOf(a work.Args) hash.Hash { return a.Argument(0).Export().(*state).hash }

// start(name, key) returns a state, or undefined for an unknown name. A key makes it an HMAC.
func start(a work.Args) goja.Value {
	switch algorithm := findHash(a.String(0)); {
	case algorithm == nil:
		return goja.Undefined()
	case goja.IsUndefined(a.Argument(1)):
		return a.Host.VM().ToValue(&state{algorithm()})
	default:
		return a.Host.VM().ToValue(&state{hmac.New(algorithm, a.Bytes(1))})
	}
}

// update(state, data)
func update(a work.Args) goja.Value {
	h, data := stateOf(a), a.Bytes(1)
	if len(data) < slowInput {
		h.Write(data)
		return goja.Undefined()
	}
	return a.Host.Block(func() (host.Result, error) {
		h.Write(data)
		return nil, nil
	})
}

// digest(state, encoding) returns a Buffer unless the encoding is a known one.
func digest(a work.Args) goja.Value { return a.Decoder(1)(stateOf(a).Sum(nil)) }

// copy(state)
func copyState(a work.Args) goja.Value {
	clone, err := stateOf(a).(hash.Cloner).Clone()
	if err != nil {
		panic(a.Host.VM().NewGoError(err))
	}
	return a.Host.VM().ToValue(&state{clone})
}

// sum(name, data)
func sum(a work.Args) host.Job {
	h, data := findHash(a.String(0))(), bytes.Clone(a.Bytes(1))
	return func() (host.Result, error) {
		h.Write(data)
		return buffer.Result(a.Host, h.Sum(nil)), nil
	}
}
