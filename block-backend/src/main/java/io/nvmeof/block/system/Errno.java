package io.nvmeof.block.system;

/** Linux error numbers, which are the same on x86_64 and aarch64. */
public final class Errno {
    static final int EPERM = 1;
    static final int ENOENT = 2;
    static final int EINTR = 4;
    public static final int EIO = 5;
    static final int ENXIO = 6;
    static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    static final int EACCES = 13;
    static final int EFAULT = 14;
    static final int EBUSY = 16;
    static final int EEXIST = 17;
    public static final int EINVAL = 22;
    static final int EMFILE = 24;
    static final int EFBIG = 27;
    static final int ENOSPC = 28;
    static final int EROFS = 30;
    static final int ENAMETOOLONG = 36;
    static final int ENOLCK = 37;
    static final int ENOSYS = 38;
    static final int EOPNOTSUPP = 95;
    static final int EDQUOT = 122;

    private Errno() {}

    static boolean meansUnsupported(int errno) {
        return errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL;
    }

    /** What a sandbox answers to a system call that it filters out. */
    public static boolean meansForbidden(int errno) {
        return errno == EPERM || errno == ENOSYS;
    }

    public static boolean meansNoPermission(int errno) {
        return errno == EACCES || errno == EPERM || errno == EROFS;
    }

    /** The cause in a user's words, with the cure where there is a usual one. */
    static String describe(int errno) {
        return switch (errno) {
            case EPERM, EACCES -> "permission denied; change its permissions or run as another user";
            case ENOENT -> "it does not exist; check the path";
            case EIO, EFAULT -> "the storage reported an I/O error; see the kernel's log";
            case ENXIO -> "no device is attached to it; check the path";
            case EAGAIN -> "another target or program has locked it; stop that one first";
            case ENOMEM -> "the kernel is out of memory";
            case EBUSY -> "it is mounted or in use by another target; unmount it or stop that one first";
            case EEXIST -> "another program has just created it; try again";
            case EMFILE -> "too many files are open; raise the limit with ulimit -n";
            case EFBIG -> "the file system or ulimit -f allows no file of that size; choose a smaller size";
            case ENOSPC -> "the file system is full; free some space";
            case EROFS -> "the file system is read-only; choose another folder";
            case ENAMETOOLONG -> "the name is too long; choose a shorter one";
            case ENOLCK -> "the file system cannot lock files; keep the image on one that can";
            case EDQUOT -> "the disk quota is used up; free some space";
            default -> "the kernel reported error number " + errno;
        };
    }
}
