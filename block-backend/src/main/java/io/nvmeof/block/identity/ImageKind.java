package io.nvmeof.block.identity;

/**
 * What an image is, as its sidecar records it.
 *
 * @param backing the name in a qcow2 header, or empty
 * @param snapshot whether it must never change
 */
public record ImageKind(boolean qcow2, String backing, boolean snapshot) {
    public static final ImageKind RAW = new ImageKind(false, "", false);
}
