package io.nvmeof.block;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.ImageLocation.Kind;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.device.Geometries;
import io.nvmeof.block.device.StoreDevice;
import io.nvmeof.block.identity.DeviceIdentity;
import io.nvmeof.block.identity.FileIdentity;
import io.nvmeof.block.identity.IdentitySource;
import io.nvmeof.block.store.FileStore;
import io.nvmeof.block.store.MappedStore;
import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.Errno;
import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An image on its way to being a device, in three steps, so that several can be opened together: {@link #inspect}
 * changes nothing, {@link #abandon} can undo {@link #prepare}, and {@link #finish} cannot fail.
 */
final class PendingImage {

    /** A larger image is unlikely to stay cached, and its page tables would take over 32 MiB that Linux never reclaims. */
    private static final long LARGEST_AUTOMATIC_MAPPING_BYTES = 16L << 30;

    private static final Logger LOG = LoggerFactory.getLogger(PendingImage.class);

    private final Path path;
    private final ImageOptions options;
    private final ImageLocation location;
    private boolean readOnly;
    private boolean created;
    private @Nullable OpenFile file;
    private @Nullable Geometry geometry;
    private @Nullable IdentitySource identity;
    private @Nullable Store store;

    PendingImage(ImageSpec spec, ImageLocation location) {
        this.path = spec.path();
        this.options = spec.options();
        this.location = location;
        this.readOnly = options.readOnly();
    }

    /** Makes every check that needs no change. An existing image stays open and locked. */
    void inspect() throws ImageException {
        try {
            if (location.kind() == Kind.MISSING) {
                inspectMissing();
            } else {
                inspectExisting();
            }
        } catch (StoreException e) {
            throw new ImageException(path, e.getMessage());
        }
    }

    private void inspectMissing() throws ImageException {
        if (location.amongDevices()) {
            throw new ImageException(path, "there is no such device; check the name");
        }
        if (readOnly) {
            throw new ImageException(path, "it does not exist, and a read-only image is not created; check the path");
        }
        if (options.sizeBytes().isEmpty()) {
            throw new ImageException(path, "it does not exist; check the path, or give a size to create it");
        }
        int blockBytes = options.blockBytes().orElse(IdentitySource.DEFAULT_BLOCK_BYTES);
        geometry = Geometries.of(path, options.sizeBytes().getAsLong(), blockBytes, false);
        if (!Files.isWritable(location.folder())) {
            throw new ImageException(
                    path, "no permission to create it in " + location.folder() + "; choose another folder");
        }
        FileIdentity.checkStaleSidecar(location.realPath());
    }

    private void inspectExisting() throws ImageException, StoreException {
        OpenFile opened = openExisting();
        file = opened;
        boolean blockDevice = location.kind() == Kind.BLOCK_DEVICE;
        readOnly |= blockDevice && opened.isWriteProtected();
        opened.lock(readOnly);
        long sizeBytes = opened.sizeBytes();
        if (sizeBytes == 0) {
            String cure = blockDevice ? "attach a disk to it" : "delete it and give a size to create it anew";
            throw new ImageException(path, "it is empty; " + cure);
        }
        long wantedBytes = options.sizeBytes().orElse(sizeBytes);
        if (wantedBytes != sizeBytes) {
            throw new ImageException(
                    path,
                    "it has %s bytes, not the %s that were asked for; leave out the size to serve it as it is"
                            .formatted(sizeBytes, wantedBytes));
        }
        identity = blockDevice
                ? new DeviceIdentity(path, opened, location.deviceNumber())
                : FileIdentity.ofExisting(path, location.realPath(), opened, readOnly);
        geometry = Geometries.of(path, sizeBytes, identity.blockBytes(options.blockBytes()), readOnly);
    }

    private OpenFile openExisting() throws StoreException {
        if (!readOnly) {
            // On a block device, O_EXCL refuses one that is mounted or otherwise claimed.
            int exclusive = location.kind() == Kind.BLOCK_DEVICE ? OpenFile.O_EXCL : 0;
            try {
                return OpenFile.open(location.realPath(), OpenFile.O_RDWR | exclusive);
            } catch (StoreException e) {
                if (!Errno.meansNoPermission(e.errno())) {
                    throw e;
                }
                readOnly = true;
            }
        }
        return OpenFile.open(location.realPath(), OpenFile.O_RDONLY);
    }

    /** After {@link #inspect}, the identity that it would get. A random one stands in for one that is yet to be drawn. */
    UUID foreseeIdentity() {
        return identity == null
                ? UUID.randomUUID()
                : identity.foresee(requireNonNull(geometry).blockBytes());
    }

    /** Creates a missing image, and sets up the back end. */
    void prepare() throws ImageException {
        long sizeBytes = requireNonNull(geometry).sizeBytes();
        try {
            OpenFile opened = file != null ? file : create(sizeBytes);
            FileStore fileStore = new FileStore(opened, sizeBytes, location.kind() != Kind.BLOCK_DEVICE);
            store = chooseStore(fileStore, opened, sizeBytes);
        } catch (StoreException e) {
            throw new ImageException(path, e.getMessage());
        }
    }

    private OpenFile create(long sizeBytes) throws StoreException {
        OpenFile opened = OpenFile.open(location.realPath(), OpenFile.O_RDWR | OpenFile.O_CREAT | OpenFile.O_EXCL);
        file = opened;
        created = true;
        opened.lock(false);
        opened.setSize(sizeBytes);
        opened.sync();
        OpenFile.syncFolder(location.folder());
        identity = FileIdentity.ofCreated(path, location.realPath(), opened);
        return opened;
    }

    private Store chooseStore(FileStore fileStore, OpenFile opened, long sizeBytes) throws ImageException {
        boolean automatic = options.backend() == ImageOptions.Backend.AUTO;
        boolean suitsMapping = location.kind() != Kind.BLOCK_DEVICE && sizeBytes <= LARGEST_AUTOMATIC_MAPPING_BYTES;
        if (automatic ? !suitsMapping : options.backend() == ImageOptions.Backend.FILE) {
            return fileStore;
        }
        try {
            return new MappedStore(fileStore, opened, sizeBytes, readOnly);
        } catch (IOException | RuntimeException e) {
            if (automatic) {
                return fileStore;
            }
            throw new ImageException(path, "cannot map it (" + e.getMessage() + "); use the file back end");
        }
    }

    BlockDevice finish() {
        String name = Text.printable(path);
        if (readOnly && !options.readOnly()) {
            LOG.warn("{}: it cannot be written, so it is served read-only", name);
        }
        Geometry shape = requireNonNull(geometry);
        UUID settled = requireNonNull(identity).settle(shape.blockBytes());
        return new StoreDevice(name, shape, settled, requireNonNull(store));
    }

    void abandon() {
        if (created) {
            try {
                Files.deleteIfExists(location.realPath());
            } catch (IOException e) {
                LOG.warn("{}: cannot remove the unused new image: {}", Text.printable(path), Text.reason(e));
            }
        }
        if (file != null) {
            file.close();
        }
        if (store != null) {
            store.freePages();
        }
    }
}
