package io.nvmeof.target.app.cli;

import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.spec.Printable;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reports a mistake on the command line. */
final class UsageErrors {
    private UsageErrors() {}

    static int report(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        PrintWriter err = command.getErr();
        err.println("nvmeof: " + Printable.message(describe(mistake)));
        err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return ExitCode.USAGE;
    }

    /** What goes with an unknown option is never shown, since it may be the secret of one that was misspelt. */
    private static String describe(ParameterException mistake) {
        if (!(mistake instanceof UnmatchedArgumentException unknown)
                || unknown.getUnmatched().isEmpty()) {
            return String.valueOf(mistake.getMessage());
        }
        CommandSpec command = mistake.getCommandLine().getCommandSpec();
        String first = unknown.getUnmatched().getFirst();
        if (!first.startsWith("-") && !command.subcommands().isEmpty()) {
            List<String> names = command.subcommands().values().stream()
                    .map(CommandLine::getCommandName)
                    .distinct()
                    .toList();
            return "unknown command '" + first + "'; " + Spelling.advice(first, names);
        }
        Optional<String> option = unknown.getUnmatched().stream()
                .filter(argument -> argument.startsWith("-"))
                .map(argument -> argument.split("[=:\\s]", 2)[0])
                .findFirst();
        if (option.isEmpty()) {
            return "there is no place for the argument '" + first + "'";
        }
        List<String> names =
                command.options().stream().map(OptionSpec::longestName).toList();
        return "unknown option '" + option.get() + "'; " + Spelling.advice(option.get(), names);
    }
}
