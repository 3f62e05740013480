package io.nvmeof.target.app.cli.serve;

import io.nvmeof.rdma.fabric.Profile;
import io.nvmeof.target.app.cli.shared.UsageException;
import io.nvmeof.target.app.runtime.LinkWrapper;
import io.nvmeof.target.lab.scenario.Profiles;
import java.io.PrintWriter;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code serve --fabric}. */
final class FabricMixin {
    @Option(
            names = "--fabric",
            paramLabel = "PROFILE",
            description = "A YAML file with a rate, delay and loss to put between RoCEv2 hosts and the target.")
    private @Nullable Path file;

    /** How many reactors to have, if so many were chosen. */
    @Nullable
    Integer reactors(@Nullable Integer chosen) {
        if (file == null) {
            return chosen;
        }
        if (chosen != null && chosen > 1) {
            throw new UsageException("--fabric is one line, which only one reactor can serve; use --reactors 1");
        }
        return 1;
    }

    LinkWrapper read(PrintWriter err) {
        if (file == null) {
            return LinkWrapper.NONE;
        }

        Profile profile = Profiles.read(file);
        err.println("fabric: " + Profiles.describe(profile) + ", for RoCEv2 only");
        return profile::inFrontOf;
    }
}
