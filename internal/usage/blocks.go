package usage

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/dpctl/dpctl/internal/render"
)

// RetireBlocks writes a retire block for each candidate. One that other blocks stand in the way of is commented out.
func RetireBlocks(candidates []Candidate) []byte {
	parts := []string{"# Proposed by dpctl usage. Once applied, each of these expires after a grace period.\n"}
	for _, c := range candidates {
		file := hclwrite.NewEmptyFile()
		file.Body().AppendNewBlock("retire", []string{c.Object.String()}).Body().SetAttributeValue("reason", cty.StringVal(c.Reason))
		block := string(file.Bytes())
		if len(c.RemoveFirst) > 0 {
			advice := render.Clean("First remove " + strings.Join(c.RemoveFirst, ", ") + ".")
			block = "# " + advice + "\n# " + strings.ReplaceAll(strings.TrimSuffix(block, "\n"), "\n", "\n# ") + "\n"
		}
		parts = append(parts, block)
	}
	return []byte(strings.Join(parts, "\n"))
}
