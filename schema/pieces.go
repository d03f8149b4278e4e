package schema

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/sourcegraph/conc/iter"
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
	type cut struct {
		start hcl.Pos
		text  []byte
	}
	var cuts []cut
	for next := hcl.InitialPos; next.Byte < len(source); {
		text := firstPiece(source[next.Byte:], size)
		cuts = append(cuts, cut{next, text})
		next.Byte += len(text)
		next.Line += bytes.Count(text, []byte("\n"))
	}
	pieces := iter.Map(cuts, func(c *cut) parsedFile { return parseSource(file, c.text, c.start) })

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
