package io.nvmeof.block.identity;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nvmeof.block.system.FileFacts;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** What the kernel knows of a block device. */
public final class DeviceFacts {
    private static final long LOOP_GET_STATUS64 = 0x4C05;
    private static final int LOOP_INFO_INODE = 8;
    /** Other device-mapper UUIDs, such as those of plain dm-crypt, are only names and get reused. */
    private static final Pattern UNIQUE_MAPPER_UUID = Pattern.compile("(LVM-|mpath-|CRYPT-LUKS).+");

    private final OpenFile device;
    private final Path sysfs;

    public DeviceFacts(OpenFile device, long deviceNumber) {
        this.device = device;
        // Linux packs 12 bits of the major number between the low 8 and the high 12 bits of the minor.
        long major = (deviceNumber >>> 8) & 0xFFF;
        long minor = (deviceNumber & 0xFF) | ((deviceNumber >>> 12) & 0xF_FF00);
        this.sysfs = Path.of("/sys/dev/block/" + major + ":" + minor);
    }

    public boolean canDiscard() {
        return attribute(wholeDisk(), "queue/discard_max_bytes").matches("[1-9].*");
    }

    private boolean isPartition() {
        return Files.exists(sysfs.resolve("partition"));
    }

    private Path wholeDisk() {
        return isPartition() ? sysfs.resolve("..") : sysfs;
    }

    /** What its identity is derived from. If that will not last, {@code endsAt} is told what ends it. */
    String name(Consumer<String> endsAt) {
        Path disk = wholeDisk();
        String part = isPartition() ? " from " + attribute(sysfs, "start") : "";
        String lasting = Files.isDirectory(disk.resolve("loop")) ? loopName(disk) : lastingName(disk);
        if (!lasting.isEmpty()) {
            return lasting + part;
        }
        // The kernel gives each attached medium a sequence number that it does not use again until it reboots.
        String sequence = attribute(disk, "diskseq");
        String boot = Identities.firstLine(Path.of("/proc/sys/kernel/random/boot_id"));
        boolean untilReboot = !sequence.isEmpty() && !boot.isEmpty();
        endsAt.accept(untilReboot ? "reboot" : "restart");
        return untilReboot
                ? "boot " + boot + " " + sequence + part
                : UUID.randomUUID().toString();
    }

    /** A name that belongs to this disk through reboots, given its folder in sysfs. Empty if it has none. */
    static String lastingName(Path disk) {
        if (attribute(disk, "removable").equals("1")) {
            // The names below would be those of the drive, not of the medium in it.
            return "";
        }
        String mapperUuid = attribute(disk, "dm/uuid");
        if (UNIQUE_MAPPER_UUID.matcher(mapperUuid).matches()) {
            return "dm/uuid " + mapperUuid;
        }
        for (String name : List.of("md/uuid", "wwid", "device/wwid", "serial")) {
            String value = attribute(disk, name);
            if (!value.isEmpty()) {
                return name + " " + value;
            }
        }
        return "";
    }

    /** A loop device is the file behind it. Empty if that file cannot be made out for certain. */
    private String loopName(Path disk) {
        MemorySegment status = device.query(LOOP_GET_STATUS64);
        if (status == null) {
            return "";
        }
        long inode = status.get(JAVA_LONG, LOOP_INFO_INODE);
        try {
            Path backing = Path.of(attribute(disk, "loop/backing_file"));
            if (!Files.isRegularFile(backing)) {
                return "";
            }
            try (OpenFile file = OpenFile.open(backing, OpenFile.O_RDONLY)) {
                FileFacts facts = FileFacts.of(file);
                boolean certain = facts.inode() == inode && facts.conclusive();
                return certain ? "loop " + Identities.fingerprint(facts) + " " + attribute(disk, "loop/offset") : "";
            }
        } catch (StoreException | InvalidPathException e) {
            return "";
        }
    }

    private static String attribute(Path folder, String name) {
        return Identities.firstLine(folder.resolve(name));
    }
}
