package io.nvmeof.block.identity;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.system.FileFacts;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import io.nvmeof.block.system.Text;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The identity of a block device. It is derived from what the kernel knows of the disk, and nothing is stored. */
public final class DeviceIdentity implements IdentitySource {
    private static final Logger LOG = LoggerFactory.getLogger(DeviceIdentity.class);

    private static final long BLKSSZGET = 0x1268;
    private static final long LOOP_GET_STATUS64 = 0x4C05;
    private static final int LOOP_INFO_INODE = 8;
    /** Other device-mapper UUIDs, such as those of plain dm-crypt, are only names and get reused. */
    private static final Pattern UNIQUE_MAPPER_UUID = Pattern.compile("(LVM-|mpath-|CRYPT-LUKS).+");

    private final Path path;
    private final OpenFile device;
    private final Path sysfs;

    public DeviceIdentity(Path path, OpenFile device, long deviceNumber) {
        this.path = path;
        this.device = device;
        // Linux packs 12 bits of the major number between the low 8 and the high 12 bits of the minor.
        long major = (deviceNumber >>> 8) & 0xFFF;
        long minor = (deviceNumber & 0xFF) | ((deviceNumber >>> 12) & 0xF_FF00);
        this.sysfs = Path.of("/sys/dev/block/" + major + ":" + minor);
    }

    @Override
    public int blockBytes(OptionalInt requested) {
        MemorySegment answer = device.query(BLKSSZGET);
        int sectorBytes = answer == null ? 0 : answer.get(JAVA_INT, 0);
        return requested.orElse(Geometry.supportsBlockBytes(sectorBytes) ? sectorBytes : DEFAULT_BLOCK_BYTES);
    }

    @Override
    public UUID foresee(int blockBytes) {
        return derive(blockBytes, _ -> {});
    }

    @Override
    public UUID settle(int blockBytes) {
        return derive(
                blockBytes,
                event -> LOG.warn(
                        "{}: the device has no lasting name, so hosts see a new disk after each {}",
                        Text.printable(path),
                        event));
    }

    /** If the identity will not last, {@code endsAt} is told what ends it. */
    private UUID derive(int blockBytes, Consumer<String> endsAt) {
        boolean partition = Files.exists(sysfs.resolve("partition"));
        Path disk = partition ? sysfs.resolve("..") : sysfs;
        String part = partition ? " from " + attribute(sysfs, "start") : "";
        String lasting = Files.isDirectory(disk.resolve("loop")) ? loopName(disk) : lastingName(disk);
        if (!lasting.isEmpty()) {
            return Identities.derive(lasting + part, blockBytes);
        }
        // The kernel gives each attached medium a sequence number that it does not use again until it reboots.
        String sequence = attribute(disk, "diskseq");
        String boot = Identities.firstLine(Path.of("/proc/sys/kernel/random/boot_id"));
        boolean untilReboot = !sequence.isEmpty() && !boot.isEmpty();
        endsAt.accept(untilReboot ? "reboot" : "restart");
        return untilReboot ? Identities.derive("boot " + boot + " " + sequence + part, blockBytes) : UUID.randomUUID();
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
