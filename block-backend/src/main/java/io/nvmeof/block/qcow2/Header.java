package io.nvmeof.block.qcow2;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** An image's first cluster, as it was when it was read. Every field has been checked. */
public final class Header {
    public static final String MAGIC = "QFI\373";

    /** QEMU opens no image with larger tables. */
    static final int MAX_L1_ENTRIES = 4 << 20;

    static final int MAX_REFCOUNT_TABLE_BYTES = 8 << 20;

    private static final int MAGIC_NUMBER = 0x5146_49FB;
    private static final int VERSION = 4;
    private static final int BACKING_OFFSET = 8;
    private static final int BACKING_LENGTH = 16;
    private static final int CLUSTER_BITS = 20;
    private static final int SIZE = 24;
    private static final int ENCRYPTION = 32;
    private static final int L1_ENTRIES = 36;
    private static final int L1_OFFSET = 40;
    private static final int REFCOUNT_TABLE_OFFSET = 48;
    private static final int REFCOUNT_TABLE_CLUSTERS = 56;
    private static final int SNAPSHOTS = 60;
    private static final int INCOMPATIBLE = 72;
    private static final int AUTOCLEAR = 88;
    private static final int REFCOUNT_ORDER = 96;
    private static final int LENGTH = 100;
    private static final int COMPRESSION = 104;
    private static final int VERSION_2_BYTES = 72;
    private static final int VERSION_3_BYTES = 104;

    private static final long DIRTY = 1;
    private static final long CORRUPT = 1 << 1;
    private static final long EXTERNAL_DATA = 1 << 2;
    private static final long OTHER_COMPRESSION = 1 << 3;
    private static final long EXTENDED_L2 = 1 << 4;
    private static final long BITMAPS = 1;
    private static final int ZSTD = 1;

    private static final int END_OF_EXTENSIONS = 0;
    private static final int BACKING_FORMAT = 0xE279_2ACA;
    private static final int EXTENSION_HEAD_BYTES = 8;

    private static final int MIN_CLUSTER_BITS = 9;
    private static final int MAX_CLUSTER_BITS = 21;
    private static final int USUAL_CLUSTER_BITS = 16;
    private static final int USUAL_REFCOUNT_ORDER = 4;
    private static final int MAX_REFCOUNT_ORDER = 6;
    private static final int MAX_BACKING_NAME_BYTES = 1023;

    final Clusters clusters;
    final boolean hasZeroEntries;
    final boolean usesZstd;
    final int refcountOrder;
    final long l1Offset;
    final int l1Entries;
    final long refcountTableOffset;
    final int refcountTableClusters;

    private final long sizeBytes;
    private final long incompatible;
    private final long autoclear;
    private final boolean hasSnapshots;
    private final @Nullable String backingName;
    private final @Nullable String backingFormat;

    private Header(ByteBuffer bytes, long fileBytes) throws StoreException {
        boolean version3 = bytes.getInt(VERSION) == 3;
        clusters = new Clusters(bytes.getInt(CLUSTER_BITS));
        hasZeroEntries = version3;
        incompatible = version3 ? bytes.getLong(INCOMPATIBLE) : 0;
        autoclear = version3 ? bytes.getLong(AUTOCLEAR) : 0;
        refcountOrder = version3 ? bytes.getInt(REFCOUNT_ORDER) : USUAL_REFCOUNT_ORDER;
        int length = version3 ? bytes.getInt(LENGTH) : VERSION_2_BYTES;
        require(!version3 || (length >= VERSION_3_BYTES && length <= bytes.capacity()), "its header's length");
        require(refcountOrder >= 0 && refcountOrder <= MAX_REFCOUNT_ORDER, "its width of reference counts");
        int compression = length > COMPRESSION ? Byte.toUnsignedInt(bytes.get(COMPRESSION)) : 0;
        refuseUnsupported(bytes.getInt(ENCRYPTION) != 0, compression);
        usesZstd = compression == ZSTD;
        hasSnapshots = bytes.getInt(SNAPSHOTS) != 0;

        sizeBytes = bytes.getLong(SIZE);
        l1Entries = bytes.getInt(L1_ENTRIES);
        l1Offset = bytes.getLong(L1_OFFSET);
        refcountTableOffset = bytes.getLong(REFCOUNT_TABLE_OFFSET);
        refcountTableClusters = bytes.getInt(REFCOUNT_TABLE_CLUSTERS);
        checkTables(fileBytes);

        long nameAt = bytes.getLong(BACKING_OFFSET);
        require(nameAt >= 0 && nameAt <= bytes.capacity(), "the place of its backing file's name");
        int nameBytes = nameAt == 0 ? 0 : bytes.getInt(BACKING_LENGTH);
        require(
                nameBytes >= 0 && nameBytes <= Math.min(MAX_BACKING_NAME_BYTES, bytes.capacity() - nameAt),
                "the length of its backing file's name");
        backingName = nameBytes == 0 ? null : textAt(bytes, (int) nameAt, nameBytes);
        backingFormat = findBackingFormat(bytes, length, nameAt == 0 ? bytes.capacity() : (int) nameAt);
    }

    /** The exception's message is for the user. */
    public static Header read(Store store) throws StoreException {
        ImageFile file = new ImageFile(store);
        ByteBuffer start = file.read(0, VERSION_2_BYTES);
        if (start.getInt(0) != MAGIC_NUMBER) {
            throw StoreException.of("it is not in qcow2 format; if it is a raw disk, give --format raw");
        }
        int version = start.getInt(VERSION);
        if (version != 2 && version != 3) {
            throw unsupported("version " + Integer.toUnsignedString(version) + " of the qcow format");
        }
        int bits = start.getInt(CLUSTER_BITS);
        require(bits >= MIN_CLUSTER_BITS && bits <= MAX_CLUSTER_BITS, "its cluster size");
        return new Header(file.read(0, 1 << bits), file.sizeBytes());
    }

    /** The backing file's name alone, which even an image that cannot be served may depend on. */
    public static @Nullable String readBackingName(Store store) throws StoreException {
        ImageFile file = new ImageFile(store);
        ByteBuffer start = file.read(0, VERSION_2_BYTES);
        long nameAt = start.getLong(BACKING_OFFSET);
        int nameBytes = start.getInt(BACKING_LENGTH);
        boolean named = nameAt > 0 && nameAt < file.sizeBytes() && nameBytes > 0 && nameBytes <= MAX_BACKING_NAME_BYTES;
        return named ? textAt(file.read(nameAt, nameBytes), 0, nameBytes) : null;
    }

    /** Makes an empty file an image of version 3 that holds nothing of its own. The caller syncs it. */
    public static void create(Store store, long sizeBytes, @Nullable String backingName, String backingFormat)
            throws StoreException {
        Clusters clusters = new Clusters(USUAL_CLUSTER_BITS);
        int l1Entries = l1EntriesFor(clusters, sizeBytes);
        long refcountTable = clusters.positionOf(1);
        long refcountBlock = clusters.positionOf(2);
        long l1Table = clusters.positionOf(3);
        int used = (int) clusters.countFor(l1Table + (long) l1Entries * Long.BYTES);

        ByteBuffer header = ByteBuffer.allocate(clusters.bytes())
                .putInt(0, MAGIC_NUMBER)
                .putInt(VERSION, 3)
                .putInt(CLUSTER_BITS, clusters.bits())
                .putLong(SIZE, sizeBytes)
                .putInt(L1_ENTRIES, l1Entries)
                .putLong(L1_OFFSET, l1Table)
                .putLong(REFCOUNT_TABLE_OFFSET, refcountTable)
                .putInt(REFCOUNT_TABLE_CLUSTERS, 1)
                .putInt(REFCOUNT_ORDER, USUAL_REFCOUNT_ORDER)
                .putInt(LENGTH, VERSION_3_BYTES)
                .position(VERSION_3_BYTES);
        if (backingName != null) {
            byte[] format = backingFormat.getBytes(UTF_8);
            byte[] name = backingName.getBytes(UTF_8);
            header.putInt(BACKING_FORMAT).putInt(format.length).put(format);
            int nameAt = BitUtil.align(header.position(), Long.BYTES) + EXTENSION_HEAD_BYTES;
            header.putLong(BACKING_OFFSET, nameAt).putInt(BACKING_LENGTH, name.length);
            header.position(nameAt).put(name);
        }
        ByteBuffer refcounts = ByteBuffer.allocate(used * Short.BYTES);
        while (refcounts.hasRemaining()) {
            refcounts.putShort((short) 1);
        }

        ImageFile file = new ImageFile(store);
        file.growTo(clusters.positionOf(used));
        file.write(0, ByteBuffer.wrap(Arrays.copyOf(header.array(), header.position())));
        file.writeTable(refcountTable, refcountBlock);
        file.write(refcountBlock, refcounts);
    }

    /** That of the disk. */
    public long sizeBytes() {
        return sizeBytes;
    }

    public int clusterBytes() {
        return clusters.bytes();
    }

    public @Nullable String backingName() {
        return backingName;
    }

    /** Null if the image does not say, as old ones do not. */
    public @Nullable String backingFormat() {
        return backingFormat;
    }

    /** Throws if a write would spoil something that the image holds. */
    void requireWritable() throws StoreException {
        String orRead = ", or serve it with --read-only";
        if (hasSnapshots) {
            throw StoreException.of("it has internal snapshots; delete them with `qemu-img snapshot -d`" + orRead);
        }
        if ((autoclear & BITMAPS) != 0) {
            throw StoreException.of("it has persistent bitmaps; delete them with `qemu-img bitmap --remove`" + orRead);
        }
        if ((incompatible & (DIRTY | CORRUPT)) != 0) {
            throw StoreException.of("QEMU has marked it as " + ((incompatible & CORRUPT) != 0 ? "corrupt" : "dirty")
                    + "; repair it with `qemu-img check -r all`" + orRead);
        }
    }

    /** Tells other programs, before the first change, that what they keep about the data is out of date. */
    void clearUnknownFeatures(ImageFile file) throws StoreException {
        if (autoclear != 0) {
            file.writeTable(AUTOCLEAR, 0);
            file.sync();
        }
    }

    // Each of these is one write within one sector, so a power cut leaves the old fields or the new ones.

    static void writeSize(ImageFile file, long sizeBytes) throws StoreException {
        file.writeTable(SIZE, sizeBytes);
    }

    static void writeL1Table(ImageFile file, long offset, int entries) throws StoreException {
        ByteBuffer fields = ByteBuffer.allocate(Integer.BYTES + Long.BYTES);
        file.write(L1_ENTRIES, fields.putInt(entries).putLong(offset));
    }

    static void writeRefcountTable(ImageFile file, long offset, int clusters) throws StoreException {
        ByteBuffer fields = ByteBuffer.allocate(Long.BYTES + Integer.BYTES);
        file.write(REFCOUNT_TABLE_OFFSET, fields.putLong(offset).putInt(clusters));
    }

    /** The name's place stays, since in version 2 it is what ends the extensions. */
    static void writeNoBacking(ImageFile file) throws StoreException {
        file.write(BACKING_LENGTH, ByteBuffer.allocate(Integer.BYTES));
    }

    static int l1EntriesFor(Clusters clusters, long sizeBytes) throws StoreException {
        if (clusters.tablesFor(sizeBytes) > MAX_L1_ENTRIES) {
            long mostBytes = clusters.positionOf((long) MAX_L1_ENTRIES * clusters.entriesPerTable());
            throw StoreException.of("with clusters of %s bytes, qcow2 holds at most %s bytes; choose a smaller size"
                    .formatted(clusters.bytes(), mostBytes));
        }
        return (int) clusters.tablesFor(sizeBytes);
    }

    static StoreException damaged(String finding) {
        return StoreException.of("this qcow2 image is damaged (" + finding + "); see what `qemu-img check` says");
    }

    private void refuseUnsupported(boolean encrypted, int compression) throws StoreException {
        long unknown = incompatible & ~(DIRTY | CORRUPT | EXTERNAL_DATA | OTHER_COMPRESSION | EXTENDED_L2);
        if (encrypted) {
            throw unsupported("encryption");
        }
        if ((incompatible & EXTERNAL_DATA) != 0) {
            throw unsupported("an external data file");
        }
        if ((incompatible & EXTENDED_L2) != 0) {
            throw unsupported("extended L2 entries");
        }
        if (unknown != 0) {
            throw unsupported("the unknown incompatible feature " + Long.numberOfTrailingZeros(unknown));
        }
        if (compression > ZSTD) {
            throw unsupported("compression type " + compression);
        }
        require((compression != 0) == ((incompatible & OTHER_COMPRESSION) != 0), "its compression type");
    }

    private void checkTables(long fileBytes) throws StoreException {
        if (sizeBytes == 0) {
            throw StoreException.of("its disk is empty; give it a size with `qemu-img resize`");
        }
        require(l1Entries > 0 && l1Entries <= MAX_L1_ENTRIES, "the size of its L1 table");
        require(sizeBytes > 0 && clusters.tablesFor(sizeBytes) <= l1Entries, "its size");
        require(
                refcountTableClusters > 0 && refcountTableClusters <= MAX_REFCOUNT_TABLE_BYTES / clusters.bytes(),
                "the size of its table of reference counts");
        clusters.requireInside(l1Offset, fileBytes);
        clusters.requireInside(
                l1Offset + clusters.positionOf(clusters.indexOf((l1Entries - 1L) * Long.BYTES)), fileBytes);
        clusters.requireInside(refcountTableOffset, fileBytes);
    }

    private static @Nullable String findBackingFormat(ByteBuffer bytes, int start, int end) throws StoreException {
        int position = start;
        while (position + EXTENSION_HEAD_BYTES <= end && bytes.getInt(position) != END_OF_EXTENSIONS) {
            int data = position + EXTENSION_HEAD_BYTES;
            int length = bytes.getInt(position + Integer.BYTES);
            require(length >= 0 && length <= end - data, "a header extension");
            if (bytes.getInt(position) == BACKING_FORMAT) {
                return textAt(bytes, data, length);
            }
            position = data + BitUtil.align(length, Long.BYTES);
        }
        return null;
    }

    private static String textAt(ByteBuffer bytes, int position, int length) {
        return UTF_8.decode(bytes.slice(position, length)).toString();
    }

    private static void require(boolean valid, String field) throws StoreException {
        if (!valid) {
            throw damaged(field + " is invalid");
        }
    }

    private static StoreException unsupported(String feature) {
        return StoreException.of(
                "it uses " + feature + ", which is not supported; make a plain copy with `qemu-img convert -O qcow2`");
    }
}
