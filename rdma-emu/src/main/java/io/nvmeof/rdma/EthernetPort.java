package io.nvmeof.rdma;

import java.util.OptionalInt;

/**
 * Where a RoCEv1 link plugs in.
 *
 * @param vlan the VLAN ID in every frame's tag, or empty for no tag; 0 gives frames a priority but no VLAN
 */
public record EthernetPort(String interfaceName, OptionalInt vlan) {
    private static final int MAX_VLAN = 4094;

    public EthernetPort {
        if (!interfaceName.matches("[!-~&&[^/:]]{1,15}")) {
            throw new IllegalArgumentException("an interface's name has 1 to 15 printable characters, without / or :");
        }
        if (vlan.orElse(0) < 0 || vlan.orElse(0) > MAX_VLAN) {
            throw new IllegalArgumentException("a VLAN ID goes from 0 to " + MAX_VLAN + ", not " + vlan.getAsInt());
        }
    }

    @Override
    public String toString() {
        return vlan.isPresent() ? interfaceName + " (VLAN " + vlan.getAsInt() + ")" : interfaceName;
    }
}
