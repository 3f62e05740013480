package io.nvmeof.target.app.runtime;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.ImageSpec;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.identity.Sidecars;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The devices that one change adds. Until the change is committed, they can be taken back without a trace. */
final class NewDisks {
    /** A namespace, by its place in the model. */
    record Place(String nqn, int nsid) {}

    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");

    private final Map<Place, BlockDevice> devices = new LinkedHashMap<>();
    private final List<Path> created = new ArrayList<>();

    /** How to open an image. One that has grown since its size was written down is served as it is. */
    static ImageSpec specOf(NamespaceConfig namespace, TargetConfig config) {
        Long sizeBytes = namespace.sizeBytes();
        boolean hasGrown = sizeBytes != null && Images.sizeBytes(requireNonNull(namespace.path())) > sizeBytes;
        return (hasGrown ? namespace.withSizeBytes(null) : namespace)
                .imageSpec(config.process().api().dataFolder());
    }

    void open(Map<Place, NamespaceConfig> namespaces, TargetConfig config) throws IOException {
        List<Place> places = new ArrayList<>();
        List<ImageSpec> specs = new ArrayList<>();
        for (Map.Entry<Place, NamespaceConfig> entry : namespaces.entrySet()) {
            NamespaceConfig namespace = entry.getValue();
            if (namespace.path() == null) {
                int blockBytes =
                        Objects.requireNonNullElse(namespace.blockBytes(), NamespaceConfig.DEFAULT_BLOCK_BYTES);
                devices.put(entry.getKey(), Images.memory(requireNonNull(namespace.sizeBytes()), blockBytes));
            } else {
                places.add(entry.getKey());
                specs.add(specOf(namespace, config));
            }
        }
        List<Path> missing =
                specs.stream().map(ImageSpec::path).filter(Files::notExists).toList();
        List<BlockDevice> opened = specs.isEmpty() ? List.of() : Images.openAll(specs);
        created.addAll(missing);
        for (int i = 0; i < opened.size(); i++) {
            devices.put(places.get(i), opened.get(i));
        }
    }

    @Nullable
    BlockDevice get(Place place) {
        return devices.get(place);
    }

    /** For a subsystem that has taken its name from its first image. */
    void rename(String oldNqn, String newNqn) {
        for (Place place : List.copyOf(devices.keySet())) {
            if (place.nqn().equals(oldNqn)) {
                devices.put(new Place(newNqn, place.nsid()), requireNonNull(devices.remove(place)));
            }
        }
    }

    /** Closes the devices, and deletes the images that were made for them. */
    void abandon() {
        try {
            closeAll(devices.values());
            for (Path image : created) {
                Files.deleteIfExists(Sidecars.identityOf(image.toRealPath()));
                Files.delete(image);
            }
        } catch (IOException failure) {
            LOG.warn("cannot take back an unused image: {}", Printable.of(failure.toString()));
        }
    }

    /** Closes every one, and then throws the first failure. */
    static void closeAll(Collection<BlockDevice> devices) throws IOException {
        IOException first = null;
        for (BlockDevice device : devices) {
            try {
                device.close();
            } catch (IOException failure) {
                first = first == null ? failure : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
