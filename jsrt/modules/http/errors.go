package http

// parseError is a malformed message, with the code that Node gives it.
type parseError struct{ code, reason string }

var (
	errMethod            = &parseError{"HPE_INVALID_METHOD", "Invalid method encountered"}
	errURL               = &parseError{"HPE_INVALID_URL", "Invalid characters in url"}
	errPath              = &parseError{"HPE_INVALID_URL", "Invalid char in url path"}
	errHTTP2             = &parseError{"HPE_PAUSED_H2_UPGRADE", "Pause on PRI/Upgrade"}
	errFolded            = &parseError{"HPE_INVALID_HEADER_TOKEN", "Unexpected whitespace after header value"}
	errHeadEnding        = &parseError{"HPE_STRICT", "Expected LF after headers"}
	errEmptyLength       = &parseError{"HPE_INVALID_CONTENT_LENGTH", "Empty Content-Length"}
	errLengthOverflow    = &parseError{"HPE_INVALID_CONTENT_LENGTH", "Content-Length overflow"}
	errSizeEnding        = &parseError{"HPE_CR_EXPECTED", "Missing expected CR after chunk size"}
	errConstant          = &parseError{"HPE_INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/"}
	errVersion           = &parseError{"HPE_INVALID_VERSION", "Invalid HTTP version"}
	errVersionEnding     = &parseError{"HPE_INVALID_VERSION", "Expected CRLF after version"}
	errValue             = &parseError{"HPE_INVALID_HEADER_TOKEN", "Invalid header value char"}
	errStatus            = &parseError{"HPE_INVALID_STATUS", "Invalid status code"}
	errToken             = &parseError{"HPE_INVALID_HEADER_TOKEN", "Invalid header token"}
	errLineEnding        = &parseError{"HPE_CR_EXPECTED", "Missing expected CR after header value"}
	errBareCR            = &parseError{"HPE_LF_EXPECTED", "Missing expected LF after header value"}
	errHeadOverflow      = &parseError{"HPE_HEADER_OVERFLOW", "Header overflow"}
	errLength            = &parseError{"HPE_INVALID_CONTENT_LENGTH", "Invalid character in Content-Length"}
	errDuplicateLength   = &parseError{"HPE_UNEXPECTED_CONTENT_LENGTH", "Duplicate Content-Length"}
	errLengthAfterCoding = &parseError{"HPE_INVALID_CONTENT_LENGTH", "Content-Length can't be present with Transfer-Encoding"}
	errCodingAfterLength = &parseError{"HPE_INVALID_TRANSFER_ENCODING", "Transfer-Encoding can't be present with Content-Length"}
	errCoding            = &parseError{"HPE_INVALID_TRANSFER_ENCODING", "Request has invalid `Transfer-Encoding`"}
	errChunkSize         = &parseError{"HPE_INVALID_CHUNK_SIZE", "Invalid character in chunk size"}
	errChunkEnding       = &parseError{"HPE_STRICT", "Expected LF after chunk data"}
	errExtension         = &parseError{"HPE_STRICT", "Invalid character in chunk extensions"}
	errExtensionOverflow = &parseError{"HPE_CHUNK_EXTENSIONS_OVERFLOW", "Chunk extensions overflow"}
	errClosed            = &parseError{"HPE_CLOSED_CONNECTION", "Data after `Connection: close`"}
	errTruncated         = &parseError{"HPE_INVALID_EOF_STATE", "Invalid EOF state"}
)
