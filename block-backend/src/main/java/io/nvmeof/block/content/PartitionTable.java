package io.nvmeof.block.content;

import io.nvmeof.block.system.StoreException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** Finds the sector size that a disk was partitioned for. With any other, a host finds no partition, or wrong ones. */
public final class PartitionTable {
    private record Signature(int position, String magic) {}

    private static final List<Integer> SECTOR_SIZES = List.of(512, 4096);
    private static final String GPT_MAGIC = "EFI PART";
    private static final Signature BOOT_SECTOR = new Signature(510, "\125\252");
    private static final int MBR_ENTRIES = 446;
    private static final int MBR_ENTRY_BYTES = 16;
    private static final int MBR_ENTRY_COUNT = 4;
    private static final int MBR_FIRST_SECTOR = 8;

    /** How a partition begins: with FAT, NTFS or more partitions, ext, XFS, Btrfs, LUKS, LVM or swap. */
    private static final List<Signature> CONTENTS = List.of(
            BOOT_SECTOR,
            new Signature(1080, "\123\357"),
            new Signature(0, "XFSB"),
            new Signature(65600, "_BHRfS_M"),
            new Signature(0, "LUKS\272\276"),
            new Signature(512, "LABELONE"),
            new Signature(4086, "SWAPSPACE2"));

    private PartitionTable() {}

    /** Empty if the disk has no table, or one that fits both sizes or neither. */
    public static OptionalInt sectorBytes(Sample disk) throws StoreException {
        List<Integer> byGpt = new ArrayList<>();
        List<Integer> byMbr = new ArrayList<>();
        for (int sectorBytes : SECTOR_SIZES) {
            if (disk.has(sectorBytes, GPT_MAGIC)) {
                byGpt.add(sectorBytes);
            }
            if (mbrFits(disk, sectorBytes)) {
                byMbr.add(sectorBytes);
            }
        }
        List<Integer> fitting = byGpt.isEmpty() ? byMbr : byGpt;
        return fitting.size() == 1 ? OptionalInt.of(fitting.getFirst()) : OptionalInt.empty();
    }

    /** An MBR does not say its sector size, but only the right one leads to what its partitions hold. */
    private static boolean mbrFits(Sample disk, int sectorBytes) throws StoreException {
        if (!disk.has(BOOT_SECTOR.position(), BOOT_SECTOR.magic())) {
            return false;
        }
        ByteBuffer entries = ByteBuffer.wrap(disk.read(MBR_ENTRIES, MBR_ENTRY_COUNT * MBR_ENTRY_BYTES))
                .order(ByteOrder.LITTLE_ENDIAN);
        for (int entry = 0; entry < entries.capacity(); entry += MBR_ENTRY_BYTES) {
            long start = Integer.toUnsignedLong(entries.getInt(entry + MBR_FIRST_SECTOR)) * sectorBytes;
            for (Signature content : CONTENTS) {
                if (start > 0 && disk.has(start + content.position(), content.magic())) {
                    return true;
                }
            }
        }
        return false;
    }
}
