package io.nvmeof.block.qcow2;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.util.Native;
import io.nvmeof.block.system.StoreException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/** Reads compressed clusters, on workers. It keeps the last, since small reads tend to follow each other. */
final class Decompressor {
    /** The logarithm of the most memory that a zstd frame may ask for. QEMU's ask for 2 MiB at most. */
    private static final int MAX_WINDOW_BITS = 23;

    private final ImageFile file;
    private final Clusters clusters;
    private final boolean zstd;
    private byte[] content = new byte[0];
    private long contentEntry = Clusters.UNALLOCATED;

    Decompressor(ImageFile file, Header header) throws StoreException {
        this.file = file;
        clusters = header.clusters;
        zstd = header.usesZstd;
        if (zstd) {
            loadZstd();
        }
    }

    /** The range lies within the entry's cluster. */
    synchronized void read(long entry, long address, int offset, int length) throws StoreException {
        if (entry != contentEntry) {
            contentEntry = Clusters.UNALLOCATED;
            decompress(entry);
            contentEntry = entry;
        }
        Bytes.copy(content, offset, address, length);
    }

    private void decompress(long entry) throws StoreException {
        long start = clusters.compressedStart(entry);
        clusters.requireInside(start - clusters.within(start), file.sizeBytes());
        byte[] packed =
                file.read(start, (int) (clusters.compressedEnd(entry) - start)).array();
        if (content.length == 0) {
            content = new byte[clusters.bytes()];
        }
        // Other bytes follow the stream in its last sector, so it is read only as far as one cluster.
        try (Inflater inflater = new Inflater(true);
                InputStream stream = unpack(new ByteArrayInputStream(packed), inflater)) {
            if (stream.readNBytes(content, 0, content.length) < content.length) {
                throw Header.damaged("a compressed cluster is too short");
            }
        } catch (IOException _) {
            throw Header.damaged("a compressed cluster is invalid");
        }
    }

    private InputStream unpack(InputStream packed, Inflater inflater) throws IOException {
        return zstd
                ? new ZstdInputStreamNoFinalizer(packed, RecyclingBufferPool.INSTANCE).setLongMax(MAX_WINDOW_BITS)
                : new InflaterInputStream(packed, inflater);
    }

    /** Now, since on a worker its failure would stop the target. */
    private static void loadZstd() throws StoreException {
        try {
            Native.load();
        } catch (LinkageError e) {
            throw StoreException.of("it is compressed with zstd, whose library cannot be loaded from "
                    + System.getProperty("java.io.tmpdir") + "; set java.io.tmpdir to a folder that allows programs");
        }
    }
}
