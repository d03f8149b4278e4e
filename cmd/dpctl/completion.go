package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/refresh"
	"github.com/dpctl/dpctl/lineage"
	"github.com/dpctl/dpctl/schema"
)

// nameList gives the names that could go where a word has been begun. It sees only the checkout: pressing Tab must
// never connect, nor start a server.
type nameList func(p *schema.Project, begun string) []string

// arguments says what each command's arguments name.
var arguments = map[string]struct {
	names nameList
	many  bool
}{
	"check":   {checkableNames, true},
	"keep":    {retiredNames, false},
	"lineage": {traceableNames, false},
	"preview": {queryNames, false},
	"refresh": {refreshableNames, true},
	"restore": {retiredNames, false},
	"run":     {jobNames, false},
	"usage":   {datasetNames, true},
}

var completionExamples = map[string]string{
	"bash":       "  dpctl completion bash > ~/.local/share/bash-completion/completions/dpctl",
	"zsh":        "  dpctl completion zsh > ~/.zfunc/_dpctl",
	"fish":       "  dpctl completion fish > ~/.config/fish/completions/dpctl.fish",
	"powershell": "  dpctl completion powershell | Out-String | Invoke-Expression",
}

// addCompletion comes after the other commands have been added.
func (a *app) addCompletion(root *cobra.Command) {
	_ = root.MarkPersistentFlagDirname("directory") // the flag exists
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if argument, named := arguments[command.Name()]; named {
			command.ValidArgsFunction = a.completeArgument(argument.names, argument.many)
		}
		for _, c := range append([]*cobra.Command{command}, command.Commands()...) {
			if c.Flags().Lookup("subject") != nil {
				_ = c.RegisterFlagCompletionFunc("subject", a.completeName(subjectNames)) // the flag exists
			}
		}
		if command.Name() == "completion" {
			command.Example = completionExamples["bash"] + "\n" + completionExamples["zsh"]
			for _, shell := range command.Commands() {
				shell.Example = completionExamples[shell.Name()]
			}
		}
	}
}

func (a *app) completeArgument(names nameList, many bool) cobra.CompletionFunc {
	return func(command *cobra.Command, given []string, begun string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(given) == 0 || many:
			found, directive := a.completeName(names)(command, given, begun)
			return slices.DeleteFunc(found, func(name string) bool { return slices.Contains(given, name) }), directive
		case command.Name() == "run":
			return nil, cobra.ShellCompDirectiveDefault // the job's own command line
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// plainWord needs no quoting. Other names are left out, since the repository is untrusted and shells evaluate completions.
var plainWord = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:-]*$`)

func (a *app) completeName(names nameList) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
		p, err := a.load()
		if err != nil || p.Warehouse.Dialect == "" {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		found := slices.DeleteFunc(names(p.Project, begun), func(name string) bool {
			return !strings.HasPrefix(name, begun) || !plainWord.MatchString(name)
		})
		slices.Sort(found)
		return slices.Compact(found), cobra.ShellCompDirectiveNoFileComp
	}
}

func objectNames(p *schema.Project) (names []string) {
	for _, o := range p.Objects {
		names = append(names, o.Name.String())
	}
	return names
}

// traceableNames analyses SQL only once the word has got as far as a column.
func traceableNames(p *schema.Project, begun string) []string {
	names := objectNames(p)
	for _, d := range p.Dashboards {
		names = append(names, d.Name)
	}
	i := slices.IndexFunc(p.Objects, func(o *schema.Object) bool { return strings.HasPrefix(begun, o.Name.String()+".") })
	if i < 0 {
		return names
	}
	node := lineage.Analyze(p).Node(p.Objects[i].Name)
	return append(names, columnPaths(node.Name.String(), node.Columns)...)
}

func columnPaths(parent string, columns []lineage.Column) (paths []string) {
	for _, c := range columns {
		path := parent + "." + c.Name
		paths = append(append(paths, path), columnPaths(path, c.Fields)...)
	}
	return paths
}

func queryNames(p *schema.Project, _ string) (names []string) {
	for _, o := range p.Objects {
		if o.SQL != nil && o.Managed() {
			names = append(names, o.Name.String())
		}
	}
	return names
}

func refreshableNames(p *schema.Project, _ string) (names []string) {
	all, _ := refresh.Select(p, nil) // only a name can be wrong
	for _, name := range all {
		names = append(names, name.String())
	}
	return names
}

func checkableNames(p *schema.Project, _ string) []string {
	names := objectNames(p)
	for _, c := range p.Checks {
		names = append(names, c.Name)
	}
	for _, job := range p.Jobs {
		if job.Every.Value > 0 {
			names = append(names, job.Name)
		}
	}
	return names
}

// retiredNames lacks a view whose block was simply deleted, of which only the warehouse knows.
func retiredNames(p *schema.Project, _ string) (names []string) {
	for _, r := range p.Retirements {
		names = append(names, r.Object.String())
	}
	for _, allow := range p.Allows {
		if name, retires := strings.CutPrefix(allow.Hazard, string(schema.Retire)+":"); retires {
			names = append(names, name)
		}
	}
	return names
}

func jobNames(p *schema.Project, _ string) (names []string) {
	for _, job := range p.Jobs {
		names = append(names, job.Name)
	}
	return names
}

func datasetNames(p *schema.Project, _ string) (names []string) {
	for _, d := range p.Datasets {
		names = append(names, d.Name)
	}
	for _, o := range p.Objects {
		if o.Name.Project == "" {
			names = append(names, o.Name.Dataset)
		}
	}
	return names
}

func subjectNames(p *schema.Project, _ string) (names []string) {
	for _, s := range p.Subjects {
		names = append(names, s.Name)
	}
	return names
}
