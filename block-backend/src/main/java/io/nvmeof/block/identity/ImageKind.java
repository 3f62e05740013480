package io.nvmeof.block.identity;

/**
 * What an image is, as its sidecar records it.
 *
 * @param backing the name in a qcow2 header, or empty
 */
public record ImageKind(boolean qcow2, String backing, Role role) {
    public static final ImageKind RAW = new ImageKind(false, "", Role.DISK);

    /** What keeps it from being changed. */
    public enum Role {
        /** Nothing. */
        DISK,
        /** It has been cloned, and may change only if no clone is left in its folder. */
        PARENT,
        /** It never changes. */
        SNAPSHOT
    }

    public ImageKind as(Role newRole) {
        return new ImageKind(qcow2, backing, newRole);
    }
}
