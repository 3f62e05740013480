package io.nvmeof.target.app.runtime;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.StateFile;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.app.runtime.Change.Addition;
import io.nvmeof.target.app.runtime.NewDisks.Place;
import io.nvmeof.target.server.model.DerivedNames;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.server.reservation.ReservationFile;
import io.nvmeof.target.server.subsystem.NamespaceOptions;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Works out the names and reservations of the namespaces that a model adds to those being served. Writes nothing. */
final class NamespacePlan {
    private final TargetConfig config;
    private final Map<Place, Addition> served;

    NamespacePlan(TargetConfig config, Map<Place, Addition> served) {
        this.config = config;
        this.served = served;
    }

    static Map<Place, NamespaceConfig> namespacesOf(TargetConfig config) {
        Map<Place, NamespaceConfig> namespaces = new LinkedHashMap<>();
        for (SubsystemConfig subsystem : config.subsystems()) {
            subsystem
                    .namespaces()
                    .forEach(namespace -> namespaces.put(new Place(subsystem.nqn(), namespace.nsid()), namespace));
        }
        return namespaces;
    }

    Map<Place, NamespaceConfig> added() {
        Map<Place, NamespaceConfig> added = namespacesOf(config);
        added.keySet().removeAll(served.keySet());
        return added;
    }

    /** Finds the mistakes before any image is opened, since opening one records its identity and block size. */
    void check() throws IOException {
        Map<Place, NamespaceConfig> images = added();
        images.values().removeIf(namespace -> namespace.path() == null);
        checkNotServed(images.values().stream()
                .map(namespace -> requireNonNull(namespace.path()))
                .toList());
        Map<Place, UUID> identities = new HashMap<>();
        if (!images.isEmpty()) {
            List<Place> places = List.copyOf(images.keySet());
            List<Images.Preview> previews = Images.check(images.values().stream()
                    .map(image -> NewDisks.specOf(image, config))
                    .toList());
            for (int i = 0; i < places.size(); i++) {
                Images.Preview preview = previews.get(i);
                ReservationFile.check(preview.reservationsPath(), preview.reservations(), preview.identity());
                identities.put(places.get(i), preview.identity());
            }
        }
        // A RAM disk's identity is random.
        options(place -> Objects.requireNonNullElseGet(identities.get(place), UUID::randomUUID), _ -> null);
    }

    /** The options of each added namespace, given its device. */
    Map<Place, NamespaceOptions> options(Function<Place, BlockDevice> devices) throws IOException {
        return options(
                place -> devices.apply(place).identity(),
                place -> devices.apply(place).reservations());
    }

    private Map<Place, NamespaceOptions> options(
            Function<Place, UUID> identities, Function<Place, @Nullable StateFile> files) throws IOException {
        Map<Place, NamespaceOptions> added = new HashMap<>();
        for (SubsystemConfig subsystem : config.subsystems()) {
            Set<UUID> uuids = new HashSet<>();
            Set<UUID> nguids = new HashSet<>();
            for (NamespaceConfig namespace : subsystem.namespaces()) {
                Place place = new Place(subsystem.nqn(), namespace.nsid());
                Addition disk = served.get(place);
                NamespaceOptions options = disk == null
                        ? optionsOf(namespace, identities.apply(place), files.apply(place))
                        : disk.options();
                if (disk == null) {
                    added.put(place, options);
                }
                if (isTaken(options.uuid(), uuids) || isTaken(options.nguid(), nguids)) {
                    String owner = place.nqn().equals(SubsystemConfig.NAMED_BY_IMAGE) ? "" : " of " + place.nqn();
                    throw new IOException("namespace " + place.nsid() + owner
                            + " has the same UUID or NGUID as another; give it its own");
                }
            }
        }
        return added;
    }

    private static boolean isTaken(UUID identifier, Set<UUID> taken) {
        return !identifier.equals(NamespaceOptions.NO_IDENTIFIER) && !taken.add(identifier);
    }

    /** Read-only openers share the lock, so it would not stop them; but such a model could not start again. */
    private void checkNotServed(List<Path> images) throws IOException {
        Map<Place, NamespaceConfig> kept = namespacesOf(config);
        kept.keySet().retainAll(served.keySet());
        for (Path image : images) {
            for (Map.Entry<Place, NamespaceConfig> entry : kept.entrySet()) {
                Path other = entry.getValue().path();
                if (other != null && Images.isSame(image, other)) {
                    Place place = entry.getKey();
                    throw new IOException(Printable.of(image + ": namespace " + place.nsid() + " of " + place.nqn()
                            + " serves this image already; remove that one, or add a copy"));
                }
            }
        }
    }

    private static NamespaceOptions optionsOf(NamespaceConfig namespace, UUID identity, @Nullable StateFile file)
            throws IOException {
        UUID uuid = Objects.requireNonNullElse(namespace.uuid(), identity);
        // A disk that shows hosts no UUID still needs a name of its own.
        UUID name = uuid.equals(NamespaceOptions.NO_IDENTIFIER) ? identity : uuid;
        UUID nguid = Objects.requireNonNullElse(namespace.nguid(), DerivedNames.nguid(name));
        ReservationFile reservations = file == null ? null : new ReservationFile(file, identity);
        return new NamespaceOptions(namespace.nsid(), uuid, nguid, namespace.anaGroup(), reservations);
    }
}
