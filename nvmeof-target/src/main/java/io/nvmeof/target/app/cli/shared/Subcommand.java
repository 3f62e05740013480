package io.nvmeof.target.app.cli.shared;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.document.DocumentException;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command of {@code nvmeof}. It fails by throwing an {@link IOException} or a {@link UsageException}. */
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    /** The line that reports a failure. */
    public static String describe(Exception failure) {
        Throwable cause = failure instanceof UncheckedIOException unchecked ? unchecked.getCause() : failure;
        String message = cause instanceof IOException || cause instanceof DocumentException
                ? cause.getMessage()
                : "internal error: " + cause;
        return "nvmeof: " + Printable.message(String.valueOf(message));
    }

    protected abstract void run() throws IOException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        run();
        return ExitCode.OK;
    }

    protected final CommandLine command() {
        return requireNonNull(spec).commandLine();
    }

    /** For results. Like {@link #err}, it is flushed at the end of each line. */
    protected final PrintWriter out() {
        return command().getOut();
    }

    protected final PrintWriter err() {
        return command().getErr();
    }

    protected final void warn(String warning) {
        err().println("nvmeof: warning: " + Printable.message(warning));
    }
}
