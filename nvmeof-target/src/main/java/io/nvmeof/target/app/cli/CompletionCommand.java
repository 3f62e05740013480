package io.nvmeof.target.app.cli;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.app.cli.ctl.CtlCommand;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code nvmeof completion}. */
@Command(name = "completion", description = "Prints the script that completes nvmeof's commands in bash.")
final class CompletionCommand implements Runnable {
    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        CommandSpec root = requireNonNull(spec).root();
        CommandLine ctl = requireNonNull(root.subcommands().get("ctl"));
        CtlCommand.AddNouns.addTo(ctl.getCommandSpec());
        PrintWriter out = root.commandLine().getOut();
        out.print(AutoComplete.bash(root.name(), root.commandLine()));
        out.flush();
    }
}
