package schema

import (
	"bytes"
	"runtime"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"
)

// pieceSize keeps a piece's tokens, which take some fifty times its size, in the processor's cache.
const pieceSize = 4 << 10

// parseInPieces parses a large file on all cores. It returns nil if the file must be parsed whole instead.
//
// The cuts are guesses. One that falls inside a block, a heredoc or a comment leaves the piece before it unfinished,
// which is a syntax error, so pieces that all parse are the file's own blocks.
func parseInPieces(file *File, source []byte, size int) *hclsyntax.Body {
	if len(source) < 2*size {
		return nil
	}
	var pieces []*parsedFile
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for next := hcl.InitialPos; next.Byte < len(source); {
		start, parsed := next, &parsedFile{}
		piece := firstPiece(source[start.Byte:], size)
		pieces = append(pieces, parsed)
		group.Go(func() error {
			*parsed = parseSource(file, piece, start)
			return nil
		})
		next.Byte += len(piece)
		next.Line += bytes.Count(piece, []byte("\n"))
	}
	_ = group.Wait() // every failure is a diagnostic

	whole := &hclsyntax.Body{}
	for _, piece := range pieces {
		if len(piece.diagnostics) > 0 || len(piece.body.Attributes) > 0 {
			return nil
		}
		whole.Blocks = append(whole.Blocks, piece.body.Blocks...)
	}
	return whole
}

// firstPiece returns at least size bytes of source, up to a line that seems to end a top-level block.
func firstPiece(source []byte, size int) []byte {
	const blockEnd = "}\n"
	for end := min(size, len(source)); ; {
		found := bytes.Index(source[end:], []byte(blockEnd))
		if found < 0 {
			return source
		}
		end += found + len(blockEnd)
		line := source[bytes.LastIndexByte(source[:end-1], '\n')+1 : end]
		if string(line) == blockEnd || isOneLineBlock(line) {
			return source[:end]
		}
	}
}

func isOneLineBlock(line []byte) bool {
	name, _, _ := bytes.Cut(line, []byte(` "`))
	return len(name) > 0 && len(bytes.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz")) == 0
}
