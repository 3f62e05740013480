package io.nvmeof.target.app.cli;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.app.cli.ctl.CtlCommand;
import io.nvmeof.target.app.cli.shared.Subcommand;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code nvmeof completion}. */
@Command(name = "completion", description = "Prints the script that completes nvmeof's commands in bash.")
final class CompletionCommand extends Subcommand {
    @Override
    protected void run() {
        CommandLine root = command().getParent();
        CtlCommand.AddNouns.addTo(
                requireNonNull(root.getSubcommands().get("ctl")).getCommandSpec(), _ -> true);
        out().print(AutoComplete.bash(root.getCommandName(), root));
        out().flush();
    }
}
