package io.nvmeof.block.system;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * What tells one file from every other, through renames and reboots. Device numbers are left out, since they change.
 *
 * @param inode file systems give a deleted file's number to the next new one, so this is not enough alone
 * @param birthNs 0 if the file system does not keep it
 * @param generation counts the uses of an inode number; 0 if the file system does not tell
 * @param fileSystemId tells a snapshot from its origin; 0 where it would not survive a reboot
 */
public record FileFacts(long inode, long birthNs, int generation, long fileSystemId) {
    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int STATX_NLINK = 0x4;
    private static final int STATX_INO = 0x100;
    private static final int STATX_SIZE = 0x200;
    private static final int STATX_BLOCKS = 0x400;
    private static final int STATX_BTIME = 0x800;
    private static final int STX_MASK = 0;
    private static final int STX_NLINK = 16;
    private static final int STX_INO = 32;
    private static final int STX_SIZE = 40;
    private static final int STX_BLOCKS = 48;
    private static final int STX_BLOCK_BYTES = 512;
    private static final int STX_BTIME_SECONDS = 80;
    private static final int STX_BTIME_NANOS = 88;

    private static final int STATFS_TYPE = 0;
    private static final int STATFS_ID = 56;
    private static final long TMPFS = 0x0102_1994L;
    private static final long EXT4 = 0xEF53L;
    private static final long BTRFS = 0x9123_683EL;
    private static final long ZFS = 0x2FC1_2FC1L;
    private static final Set<Long> TYPES_WITH_LASTING_ID = Set.of(TMPFS, EXT4, BTRFS, ZFS);

    private static final long FS_IOC_GETVERSION = 0x8008_7601L;

    public static FileFacts of(OpenFile file) throws StoreException {
        MemorySegment statx = statx(file, STATX_INO | STATX_BTIME);
        long inode = statx.get(JAVA_LONG, STX_INO);
        long birthNs = 0;
        if ((statx.get(JAVA_INT, STX_MASK) & STATX_BTIME) != 0) {
            birthNs = TimeUnit.SECONDS.toNanos(statx.get(JAVA_LONG, STX_BTIME_SECONDS))
                    + statx.get(JAVA_INT, STX_BTIME_NANOS);
        }
        MemorySegment version = file.query(FS_IOC_GETVERSION);
        int generation = version == null ? 0 : version.get(JAVA_INT, 0);
        MemorySegment statfs = statfs(file);
        boolean lasting = TYPES_WITH_LASTING_ID.contains(statfs.get(JAVA_LONG, STATFS_TYPE));
        return new FileFacts(inode, birthNs, generation, lasting ? statfs.get(JAVA_LONG, STATFS_ID) : 0);
    }

    /** Whether a later file with the same inode number would be told from this one. */
    public boolean conclusive() {
        return birthNs != 0 || generation != 0;
    }

    /** The storage that it takes, which leaves out its holes. */
    public static long usedBytes(OpenFile file) throws StoreException {
        return statx(file, STATX_BLOCKS).get(JAVA_LONG, STX_BLOCKS) * STX_BLOCK_BYTES;
    }

    public static boolean livesInMemory(OpenFile file) throws StoreException {
        return statfs(file).get(JAVA_LONG, STATFS_TYPE) == TMPFS;
    }

    /** Throws if a regular file has lost its end or its last name. Does not allocate. */
    public static void requireIntact(OpenFile file, long sizeBytes) throws StoreException {
        MemorySegment statx = statx(file, STATX_SIZE | STATX_NLINK);
        if (statx.get(JAVA_LONG, STX_SIZE) < sizeBytes) {
            throw StoreException.truncated();
        }
        if (statx.get(JAVA_INT, STX_NLINK) == 0) {
            throw StoreException.deleted();
        }
    }

    private static MemorySegment statx(OpenFile file, int mask) throws StoreException {
        MemorySegment answer = Scratch.get();
        // The kernel reads the empty path before it writes the answer, so they can share the memory.
        answer.set(JAVA_BYTE, 0, (byte) 0);
        long result = Syscall.STATX.call(file.descriptor(), answer.address(), AT_EMPTY_PATH, mask, answer.address(), 0);
        StoreException.check("examine it", result);
        return answer;
    }

    private static MemorySegment statfs(OpenFile file) throws StoreException {
        MemorySegment answer = Scratch.get();
        StoreException.check("examine its file system", Syscall.FSTATFS.call(file.descriptor(), answer.address()));
        return answer;
    }
}
