package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/dpctl/dpctl/internal/render"
)

// consentFlags are those of a command that shows what it would do, and then asks.
type consentFlags struct{ yes, dryRun bool }

func newConsentFlags(command *cobra.Command) *consentFlags {
	f := &consentFlags{}
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask first")
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and change nothing")
	return f
}

func (f *consentFlags) asks() bool { return f.dryRun || !f.yes }

var errDeclined = errors.New("nothing was changed")

// ask shows what would be done, and returns errDeclined unless a person agrees to it.
// JSON comes once, at the end, so with that format the person reads this on standard error.
func (f *consentFlags) ask(ctx context.Context, output *format, question string, show func(*render.Printer)) error {
	stream := os.Stdout
	if output.value == formatJSON {
		stream = os.Stderr
	}
	if err := printTo(stream, show); err != nil {
		return err
	}
	return agreed(ctx, question)
}

func agreed(ctx context.Context, question string) error {
	if !canAsk() {
		return fmt.Errorf("%w, since there is no terminal to ask on; pass --yes to go on, or --dry-run to only look", errDeclined)
	}
	if !confirm(ctx, question) {
		return errDeclined
	}
	return nil
}
