package io.nvmeof.target.server.model;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** What the operating system lets this process have. */
public final class Machine {
    private static final UnixOperatingSystemMXBean SYSTEM =
            (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

    /** The limit of its container or service, or else all that the machine has. */
    public static final long MEMORY_BYTES = SYSTEM.getTotalMemorySize();

    private Machine() {}

    /** How many more files it may open. This counts the open ones, so it is slow. */
    public static long freeDescriptors() {
        return SYSTEM.getMaxFileDescriptorCount() - SYSTEM.getOpenFileDescriptorCount();
    }
}
