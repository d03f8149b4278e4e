package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/dpctl/dpctl/plan"
	"github.com/dpctl/dpctl/schema"
)

// loadBase reads the project as it was where this branch left ref. A project that did not exist then is empty.
// doubt is set when mistakes there hide some of its blocks.
func (a *app) loadBase(p *project, ref string) (base *schema.Project, doubt schema.Diagnostics, err error) {
	commit, err := p.checkout.Base(ref)
	if err != nil {
		return nil, nil, fmt.Errorf("--base: %w", err)
	}
	tree, err := p.checkout.Tree(commit)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	empty := &schema.Project{Warehouse: p.Warehouse}
	if _, err := fs.Lstat(tree, schema.RootFile); errors.Is(err, fs.ErrNotExist) {
		return empty, nil, nil
	}

	options, err := a.loadOptions()
	if err != nil {
		return nil, nil, err
	}
	options.IgnoreUndeclared = true // the branch may have added the variable
	base, diagnostics := schema.Load(tree, options)
	if diagnostics.HasErrors() {
		first := diagnostics[0]
		line, _ := first.Range.Position()
		doubt = schema.Diagnostics{{
			Rule: plan.RuleNotice, Severity: schema.Warning,
			Message: fmt.Sprintf("the project has errors at %s, so the comparison with it may miss removals. The first is at %s:%d: %s", ref, first.Range.Path(), line, first.Message),
		}}
	}
	if base.Warehouse.Dialect != p.Warehouse.Dialect {
		return empty, doubt, nil
	}
	return base, doubt, nil
}
