package io.nvmeof.block.content;

import io.nvmeof.block.system.StoreException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A kind of file that holds a disk, but not block for block, so that a host's first write would ruin it.
 *
 * @param position where its magic bytes lie; a negative one counts from the end
 * @param command gives the raw disk, with %s for the file
 */
public record Container(String name, long position, String magic, String command) {
    private static final int FOOTER = -512;
    private static final int VDI_SIGNATURE = 64;
    private static final int TAR_MAGIC = 257;
    private static final int BZIP2_BLOCK = 4;

    private static final List<Container> KNOWN = List.of(
            virtual("qcow", 0, "QFI\373\0\0\0\1", "qcow"),
            virtual("qcow2", 0, "QFI\373", "qcow2"),
            virtual("QED", 0, "QED\0", "qed"),
            virtual("VMDK", 0, "KDMV", "vmdk"),
            virtual("VMDK", 0, "COWD", "vmdk"),
            virtual("VMDK", 0, "# Disk DescriptorFile", "vmdk"),
            virtual("VDI", VDI_SIGNATURE, "\177\020\332\276", "vdi"),
            virtual("VHD", 0, "conectix", "vpc"),
            virtual("VHD", FOOTER, "conectix", "vpc"),
            virtual("VHDX", 0, "vhdxfile", "vhdx"),
            virtual("Parallels", 0, "WithoutFreeSpace", "parallels"),
            virtual("Parallels", 0, "WithouFreSpacExt", "parallels"),
            virtual("Bochs", 0, "Bochs Virtual HD Image", "bochs"),
            virtual("cloop", 0, "#!/bin/sh\n#V2.0 Format", "cloop"),
            virtual("DMG", FOOTER, "koly\0\0\0\4", "dmg"),
            new Container("Android sparse", 0, "\072\377\046\355", "simg2img %s NEW.img"),
            new Container("EWF", 0, "EVF\t\r\n\377\0", "ewfexport -f raw %s"),
            new Container("Clonezilla", 0, "partclone-image", "partclone.restore -W -s %s -o NEW.img"),
            new Container("ntfsclone", 0, "\0ntfsclone-image", "ntfsclone -r -o NEW.img %s"),
            new Container("Proxmox backup", 0, "VMA\0", "vma extract %s NEW"),
            compressed("xz", 0, "\3757zXZ\0"),
            compressed("gzip", 0, "\037\213\010"),
            compressed("bzip2", BZIP2_BLOCK, "1AY&SY"),
            compressed("zstd", 0, "\050\265\057\375"),
            compressed("lz4", 0, "\004\042\115\030"),
            compressed("zstd", 0, "P*M\030"),
            compressed("lz4", 0, "\002!L\030"),
            compressed("lzma", 0, "]\0\0\200\0"),
            compressed("lzip", 0, "LZIP\1"),
            compressed("lzop", 0, "\211LZO\0"),
            new Container("zip", 0, "PK\3\4", "unzip %s"),
            new Container("7z", 0, "7z\274\257\047\034", "7z x %s"),
            new Container("RAR", 0, "Rar!\032\007", "unrar x %s"),
            new Container("cpio", 0, "07070", "cpio -i -F %s"),
            new Container("tar or OVA", TAR_MAGIC, "ustar", "tar -xf %s"));

    /** Null for what may be a raw disk. An encrypted volume or a CD image is one. */
    public static @Nullable Container of(Sample image) throws StoreException {
        for (Container container : KNOWN) {
            if (image.has(container.position(), container.magic())) {
                return container;
            }
        }
        return null;
    }

    /** The command for this file, to be pasted into a shell. */
    public String commandFor(Path file) {
        String text = file.toString().startsWith("-") ? "./" + file : file.toString();
        return command.formatted(text.matches("[\\w.@+=/-]+") ? text : "'" + text.replace("'", "'\\''") + "'");
    }

    private static Container virtual(String name, long position, String magic, String qemuName) {
        return new Container(name, position, magic, "qemu-img convert -f " + qemuName + " -O raw %s NEW.img");
    }

    private static Container compressed(String program, long position, String magic) {
        return new Container(program, position, magic, program + " -dc %s > NEW.img");
    }
}
