package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Package compat lays this file over cmd/helmward. It prints the facts about commands and flags, and main never runs.
func init() {
	root := rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	printCommandFacts(root, root.Name())
	os.Exit(0)
}

func printCommandFacts(command *cobra.Command, path string) {
	fmt.Println("command", path)
	command.InitDefaultHelpFlag()
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { printFlagFacts(flag, path) })
	command.InheritedFlags().VisitAll(func(flag *pflag.Flag) { printFlagFacts(flag, path) })
	for _, child := range command.Commands() {
		// A command may be renamed if its old name stays as an alias.
		for _, name := range append([]string{child.Name()}, child.Aliases...) {
			printCommandFacts(child, path+" "+name)
		}
	}
}

func printFlagFacts(flag *pflag.Flag, path string) {
	typ := flag.Value.Type()
	if choices := strings.Split(typ, "|"); len(choices) > 1 {
		typ = "choice"
		for _, choice := range choices {
			fmt.Printf("flag %s --%s=%s\n", path, flag.Name, choice)
		}
	}
	// Such a flag does not take the next argument for its value.
	if flag.NoOptDefVal != "" {
		typ += ", value optional"
	}
	fmt.Printf("flag %s --%s: %s\n", path, flag.Name, typ)
	if flag.Shorthand != "" {
		fmt.Printf("flag %s -%s: --%s\n", path, flag.Shorthand, flag.Name)
	}
}
