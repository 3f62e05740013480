package io.nvmeof.block.system;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;

/**
 * Locks on single bytes of an image, which belong to a descriptor. A read-only one can take only shared locks, so an
 * opener takes those, and then looks for others'. QEMU locks one byte for each thing that it does to an image, and one
 * for each that it forbids.
 */
final class ImageLocks {
    private static final int F_OFD_GETLK = 36;
    private static final int F_OFD_SETLK = 37;
    private static final short F_RDLCK = 0;
    private static final short F_WRLCK = 1;
    private static final short F_UNLCK = 2;
    private static final int FLOCK_TYPE = 0;
    private static final int FLOCK_START = 8;
    private static final int FLOCK_LENGTH = 16;
    private static final int WHOLE_FILE = 0;

    private static final int DOES = 100;
    private static final int FORBIDS = 200;
    private static final int READ = 0;
    private static final int WRITE = 1;
    private static final int RESIZE = 3;
    private static final int[] CHANGES = {WRITE, RESIZE};

    /** Clear of QEMU's. */
    private static final int CLAIM = 1000;

    private ImageLocks() {}

    /** Keeps QEMU from changing the image, and from reading one that is to be written. */
    static void lockAsQemuDoes(int descriptor, boolean readOnly) throws StoreException {
        int[] uses = readOnly ? new int[] {READ} : new int[] {READ, WRITE, RESIZE};
        for (int use : uses) {
            take(descriptor, DOES + use);
        }
        for (int change : CHANGES) {
            take(descriptor, FORBIDS + change);
        }
        boolean conflict = false;
        for (int use : uses) {
            conflict |= isHeldByAnother(descriptor, FORBIDS + use);
        }
        for (int change : CHANGES) {
            conflict |= isHeldByAnother(descriptor, DOES + change);
        }
        if (conflict) {
            throw StoreException.of("QEMU or one of its tools has locked it; stop that first");
        }
    }

    static void stopChanging(int descriptor) {
        for (int change : CHANGES) {
            request(descriptor, F_OFD_SETLK, F_UNLCK, DOES + change, 1);
        }
    }

    static boolean tryClaim(int descriptor) throws StoreException {
        take(descriptor, CLAIM);
        boolean alone = !isLocked(descriptor, CLAIM);
        if (!alone) {
            dropClaim(descriptor);
        }
        return alone;
    }

    static void dropClaim(int descriptor) {
        request(descriptor, F_OFD_SETLK, F_UNLCK, CLAIM, 1);
    }

    static void dropAll(int descriptor) {
        request(descriptor, F_OFD_SETLK, F_UNLCK, 0, WHOLE_FILE);
    }

    private static void take(int descriptor, int position) throws StoreException {
        StoreException.check("lock it", request(descriptor, F_OFD_SETLK, F_RDLCK, position, 1));
    }

    /** On NFS another reader's flock shows as a lock on the whole file, which says nothing of this byte. */
    private static boolean isHeldByAnother(int descriptor, int position) throws StoreException {
        return isLocked(descriptor, position) && Scratch.get().get(JAVA_LONG, FLOCK_LENGTH) != WHOLE_FILE;
    }

    /** Leaves the lock that it has found in {@link Scratch}. */
    private static boolean isLocked(int descriptor, int position) throws StoreException {
        StoreException.check("lock it", request(descriptor, F_OFD_GETLK, F_WRLCK, position, 1));
        return Scratch.get().get(JAVA_SHORT, FLOCK_TYPE) != F_UNLCK;
    }

    private static long request(int descriptor, int command, short type, int start, int length) {
        MemorySegment request = Scratch.get().fill((byte) 0);
        request.set(JAVA_SHORT, FLOCK_TYPE, type);
        request.set(JAVA_LONG, FLOCK_START, start);
        request.set(JAVA_LONG, FLOCK_LENGTH, length);
        return Syscall.FCNTL.call(descriptor, command, request.address());
    }
}
