package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/dpctl/dpctl/plan"
	"github.com/dpctl/dpctl/schema"
)

// baseProject is the project as it was where this branch left another. One that did not exist then is empty.
type baseProject struct {
	*schema.Project
	doubt schema.Diagnostics // set when mistakes there hide some of its blocks
}

func (a *app) loadBase(p *project, ref string) (base baseProject, err error) {
	commit, err := p.checkout.Base(ref)
	if err != nil {
		return base, fmt.Errorf("--base: %w", err)
	}
	tree, err := p.checkout.Tree(commit)
	if err != nil {
		return base, err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	base.Project = &schema.Project{Warehouse: p.Warehouse}
	if _, err := fs.Lstat(tree, schema.RootFile); errors.Is(err, fs.ErrNotExist) {
		return base, nil
	}

	options, err := a.loadOptions()
	if err != nil {
		return base, err
	}
	options.IgnoreUndeclared = true // the branch may have added the variable
	tree.ReadAhead(sqlFiles(p.Project))
	earlier, diagnostics := schema.Load(tree, options)
	if diagnostics.HasErrors() {
		first := diagnostics[0]
		line, _ := first.Range.Position()
		base.doubt = schema.Diagnostics{{
			Rule: plan.RuleNotice, Severity: schema.Warning,
			Message: fmt.Sprintf("the project has errors at %s, so the comparison with it may miss removals. The first is at %s:%d: %s", ref, first.Range.Path(), line, first.Message),
		}}
	}
	if earlier.Warehouse.Dialect == p.Warehouse.Dialect {
		base.Project = earlier
	}
	return base, nil
}

func sqlFiles(p *schema.Project) (names []string) {
	for _, o := range p.Objects {
		if o.SQL != nil {
			names = append(names, o.SQL.Origin.Path())
		}
	}
	return names
}
