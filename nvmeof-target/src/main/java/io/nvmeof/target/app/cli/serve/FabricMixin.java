package io.nvmeof.target.app.cli.serve;

import io.nvmeof.target.app.cli.shared.UsageException;
import io.nvmeof.target.app.runtime.LinkWrapper;
import java.io.PrintWriter;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code serve --fabric}. */
final class FabricMixin {
    @Option(
            names = "--fabric",
            paramLabel = "FILE",
            description =
                    "A scenario with a live section, or a profile of one link, to put between RoCEv2 hosts and the"
                            + " target.")
    private @Nullable Path file;

    /** How many reactors to have, if so many were chosen. */
    @Nullable
    Integer reactors(@Nullable Integer chosen) {
        if (file == null) {
            return chosen;
        }
        if (chosen != null && chosen > 1) {
            throw new UsageException("--fabric is one network, which only one reactor can serve; use --reactors 1");
        }
        return 1;
    }

    LinkWrapper read(PrintWriter err) {
        if (file == null) {
            return LinkWrapper.NONE;
        }

        LinkWrapper wrapper = LinkWrapper.read(file);
        err.println("fabric: " + wrapper.describe() + ", for RoCEv2 only");
        return wrapper;
    }
}
