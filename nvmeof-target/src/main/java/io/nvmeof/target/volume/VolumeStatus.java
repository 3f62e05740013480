package io.nvmeof.target.volume;

import io.nvmeof.block.VolumeFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A volume, and what the target is doing with it.
 *
 * @param servedAs the namespaces that serve it
 * @param flattenedBytes how much of its size has been flattened, or null unless that is under way
 * @param flattenFailure why the last flattening stopped short, if it did
 */
public record VolumeStatus(
        VolumeFile file,
        List<Use> servedAs,
        @Nullable Long flattenedBytes,
        @Nullable String flattenFailure) {
    /** A namespace. */
    public record Use(String nqn, int nsid) {}

    public String name() {
        return file.name();
    }
}
