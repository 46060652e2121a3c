package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loopscope/loopscope/agent"
)

func newProbeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "probe --out FILE",
		Short: "Write the Node.js preload, for services that the agent does not start",
		Long: `Write the Node.js preload. Give it a name that ends in .cjs, so that it also
loads inside a package of ES modules.`,
		Example: `  loopscope probe --out /run/loopscope/probe.cjs
  NODE_OPTIONS="--require /run/loopscope/probe.cjs" LOOPSCOPE_WORKLOAD=api \
    LOOPSCOPE_SOCKET=/run/loopscope/agent.sock node server.js`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := agent.WriteProbe(out); err != nil {
				return fmt.Errorf("cannot write the probe to %q: %w; choose another path", out, err)
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `FILE` to write")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}
