package http

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// maxChunkExtensions is Node's limit on what may follow a chunk's size.
const maxChunkExtensions = 16 << 10

// event is what a parser found next. The numbers are shared with parser.js.
type event uint8

const (
	eventNone  event = iota // it needs more input
	eventHead               // in parser.head
	eventBody               // in parser.body
	eventEnd                // of a message with a body; parser.trailers may be set
	eventError              // in parser.failure; it is found again in any further input
)

type state uint8

const (
	betweenMessages state = iota
	inHead
	inSizedBody
	inBodyUntilEOF
	inUnframedBody
	inChunkSize
	inChunk
	afterChunk
	inTrailers
	afterLastMessage
	stopped
)

// parser splits a byte stream into HTTP/1 messages. The standard library's
// readers block until a body is complete, which a loop cannot, so this finds
// where heads and chunks end and gives them each complete block of fields.
type parser struct {
	response bool
	skipBody bool // the responses answer a HEAD request
	lenient  bool // Node's insecureHTTPParser
	maxHead  int
	reader   *fieldReader

	state    state
	input    []byte
	borrowed bool // input is the caller's memory

	// Progress through the block or line at the start of input, so that no byte is searched twice.
	lineStart, searched, counted int
	remaining                    int64

	head     head
	body     []byte
	trailers string
	failure  *parseError
	// failedAt is how much of the latest input, whose size is fed, came before the fault was clear.
	fed, failedAt int
}

// feed adds input. b must stay unchanged until next has returned eventNone.
func (p *parser) feed(b []byte) {
	p.fed = len(b)
	if len(p.input) == 0 {
		p.input, p.borrowed = b, true
		return
	}
	p.keep()
	p.input = append(p.input, b...)
}

func (p *parser) keep() {
	if len(p.input) == 0 {
		p.input = nil
	} else if p.borrowed {
		p.input = bytes.Clone(p.input)
	}
	p.borrowed = false
}

// stop ends parsing and returns the input that follows the last event.
func (p *parser) stop() []byte {
	rest := bytes.Clone(p.input)
	p.state, p.input, p.failure = stopped, nil, nil
	return rest
}

func (p *parser) fail(failure *parseError) event {
	p.failedAt = max(p.fed-(len(p.input)-p.searched), 0)
	p.state, p.input, p.failure = stopped, nil, failure
	return eventError
}

// failAt is fail for a fault that lies offset bytes into the current line.
func (p *parser) failAt(offset int, failure *parseError) event {
	p.searched = p.lineStart + offset
	return p.fail(failure)
}

// finish is next for the end of the input.
func (p *parser) finish() event {
	switch p.state {
	case inBodyUntilEOF:
		return p.endMessage()
	case betweenMessages, afterLastMessage, stopped:
		return eventNone
	}
	p.fed = 0
	return p.fail(errTruncated)
}

// inMessage reports whether a message has begun and not ended.
func (p *parser) inMessage() bool { return p.state != betweenMessages && p.state < afterLastMessage }

func (p *parser) next() event {
	for {
		before := p.state
		if found := p.step(); found != eventNone {
			return found
		}
		if p.state == before {
			p.keep()
			return eventNone
		}
	}
}

// step either finds an event, moves to another state, or needs more input.
func (p *parser) step() event {
	if p.state == inSizedBody && p.remaining == 0 {
		return p.endMessage()
	}
	if p.state == inUnframedBody { // Node shows the program the head, and only then refuses.
		return p.fail(errCoding)
	}
	if len(p.input) == 0 {
		return eventNone
	}
	switch p.state {
	case betweenMessages, afterLastMessage:
		if p.input = bytes.TrimLeft(p.input, "\r\n"); len(p.input) == 0 {
			break
		}
		if p.state == afterLastMessage {
			return p.fail(errClosed)
		}
		p.state, p.head = inHead, head{}
	case inHead, inTrailers:
		return p.readBlock()
	case inBodyUntilEOF:
		p.body, p.input = p.input, nil
		return eventBody
	case inSizedBody, inChunk:
		n := min(p.remaining, int64(len(p.input)))
		p.body, p.input = p.input[:n], p.input[n:]
		if p.remaining -= n; p.remaining == 0 && p.state == inChunk {
			p.state = afterChunk
		}
		return eventBody
	case afterChunk:
		if p.input[0] != '\r' || (len(p.input) > 1 && p.input[1] != '\n') {
			return p.fail(errChunkEnding)
		}
		if len(p.input) > 1 {
			p.state, p.input = inChunkSize, p.input[2:]
		}
	case inChunkSize:
		return p.readChunkSize()
	case stopped:
		if p.input = nil; p.failure != nil {
			return eventError
		}
	}
	return eventNone
}

// line returns the line at lineStart with its ending, or as much of it as has come.
func (p *parser) line() (line []byte, whole bool) {
	i := bytes.IndexByte(p.input[p.searched:], '\n')
	if i < 0 {
		p.searched = len(p.input)
	} else {
		p.searched += i + 1
	}
	return p.input[p.lineStart:p.searched], i >= 0
}

// take removes what has been searched from the input.
func (p *parser) take() []byte {
	taken := p.input[:p.searched]
	p.input, p.lineStart, p.searched = p.input[p.searched:], 0, 0
	return taken
}

// readBlock reads a head or trailers, up to the empty line.
func (p *parser) readBlock() event {
	for {
		line, whole := p.line()
		isStart := p.state == inHead && p.head.major+p.head.minor == 0
		// Node's limit counts targets, names and values, not the syntax between them.
		size := max(len(line)-len(": \r\n"), 1)
		if isStart {
			size = len(line) - len("GET  HTTP/1.1\r\n")
			if good, failure := checkStart(line, p.response); failure != nil {
				return p.failAt(good, failure)
			}
		} else if good, failure := checkField(line); failure != nil {
			return p.failAt(good, failure)
		}
		if len(line) > len("\r\n") && p.counted+size >= p.maxHead {
			p.searched = len(p.input)
			return p.fail(errHeadOverflow)
		}
		if !whole {
			return eventNone
		}
		line, crlf := bytes.CutSuffix(line, []byte("\r\n"))
		if !crlf && p.lenient {
			line, crlf = line[:len(line)-1], true
		}
		switch {
		case !crlf && isStart && !p.response:
			return p.fail(errVersionEnding)
		case !crlf:
			return p.fail(errLineEnding)
		case isStart:
			if failure := p.head.parseStartLine(string(line), p.response); failure != nil {
				return p.fail(failure)
			}
			p.take()
		case bytes.IndexByte(line, '\r') >= 0:
			return p.failAt(bytes.IndexByte(line, '\r')+1, errBareCR)
		case len(line) == 0:
			p.counted = 0
			return p.endBlock(string(p.take()))
		}
		p.counted, p.lineStart = p.counted+max(size, 0), p.searched
	}
}

// checkField checks the name in a line, which need not be whole: textproto allows folded
// lines and spaces in names. good is how many of its bytes come before the fault.
func checkField(line []byte) (good int, failure *parseError) {
	for i, c := range line {
		switch {
		case httpguts.IsTokenRune(rune(c)):
		case c == ':' && i > 0, c == '\n' && i == 0:
			return 0, nil
		case c == '\r' && i == 0:
			if len(line) > 1 && line[1] != '\n' {
				return 1, errHeadEnding
			}
			return 0, nil
		case (c == ' ' || c == '\t') && i == 0:
			return 0, errFolded
		default:
			return i, errToken
		}
	}
	return 0, nil
}

func (p *parser) endBlock(block string) event {
	header, failure := p.reader.read(block)
	if failure != nil && !p.lenient {
		return p.fail(failure)
	} else if failure != nil {
		header = readLeniently(block)
	}
	if p.state == inTrailers {
		if header["Content-Length"] != nil && !p.lenient {
			return p.fail(errLengthAfterCoding)
		}
		p.trailers = block
		return p.endMessage()
	}
	h := &p.head
	h.fields, h.header, p.trailers = block, header, ""
	if failure := h.readFraming(p.response, p.lenient); failure != nil {
		return p.fail(failure)
	}
	switch {
	case p.response && h.status < http.StatusOK:
		p.state = betweenMessages
	case p.response && (p.skipBody || h.status == http.StatusNoContent || h.status == http.StatusNotModified):
		p.endMessage()
	case h.unframed:
		p.state = inUnframedBody
	case h.chunked:
		p.state = inChunkSize
	case h.length > 0:
		p.state, p.remaining = inSizedBody, h.length
	case p.response && h.length < 0:
		p.state, h.keepAlive = inBodyUntilEOF, false
	default:
		p.endMessage()
	}
	return eventHead
}

func (p *parser) endMessage() event {
	p.state = betweenMessages
	if !p.head.keepAlive && !p.lenient {
		p.state = afterLastMessage
	}
	return eventEnd
}

func (p *parser) readChunkSize() event {
	const longestSize = len("7fffffffffffffff;\r\n")
	line, whole := p.line()
	switch {
	case !strings.ContainsRune("0123456789abcdefABCDEF", rune(line[0])):
		return p.failAt(0, errChunkSize)
	case len(line) > maxChunkExtensions+longestSize:
		return p.fail(errExtensionOverflow)
	case !whole:
		return eventNone
	}
	text, crlf := strings.CutSuffix(string(p.take()), "\r\n")
	if !crlf && (p.lenient || !strings.Contains(text, ";")) {
		if text, crlf = strings.TrimSuffix(text, "\n"), true; !p.lenient {
			return p.fail(errSizeEnding)
		}
	}
	digits, extensions, extended := strings.Cut(text, ";")
	if p.lenient {
		digits = strings.TrimRight(digits, " ")
	}
	size, err := strconv.ParseUint(digits, 16, 63)
	switch {
	case err != nil:
		return p.fail(errChunkSize)
	case !crlf || (extended && extensions == "") || !httpguts.ValidHeaderFieldValue(extensions):
		return p.fail(errExtension)
	case size == 0:
		p.state = inTrailers
	default:
		p.state, p.remaining = inChunk, int64(size)
	}
	return eventNone
}
