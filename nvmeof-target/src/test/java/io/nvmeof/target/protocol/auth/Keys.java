package io.nvmeof.target.protocol.auth;

/** Keys that nvme-cli printed. */
final class Keys {
    static final String PLAIN = "DHHC-1:00:XXQHv2OVFHOrZy2fXKYfYXvMlZWHKsWB6/hUGwpNOdWULV6y:";
    static final String SHA256 = "DHHC-1:01:mP4JMfw2+TqzDIrnu+UZn/xpz68m5S0L4h2u1Sm/s9imE3h0:";
    static final String SHA384 = "DHHC-1:02:lr6vUKP18URbgS5rPTmJZxFRtnspQkdIw6scjuPlab8m6FbVJOErFh3BgFWPZhRJmWewpw==:";
    static final String SHA512 =
            "DHHC-1:03:DN6pkcpRmGSWC9488zzVK+FKwfByMOeKGVmY9AremlMhhxw2xbjO3ltQJ9n92glvKJtZPzWJYRtqmRGYvbDUYlPjqS0=:";

    private Keys() {}
}
