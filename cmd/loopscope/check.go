package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/loopscope/loopscope/agent"
	"github.com/loopscope/loopscope/agent/config"
)

func newCheckConfigCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check-config FILE",
		Short: "Check a config, and start nothing",
		Args:  cobra.MatchAll(needs("a file, as in: loopscope check-config loopscope.yml"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := config.Load(config.Default(), config.Input{File: args[0], Settings: config.Flags()})
			if err != nil {
				return err
			}
			if err := agent.Check(c); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s\n", args[0], english.Plural(len(c.Workloads), "workload", ""))
			return nil
		},
	}
}
