/** DH-HMAC-CHAP: its keys, messages and both ends' parts, without I/O. Internal. */
@NullMarked
package io.nvmeof.target.protocol.auth;

import org.jspecify.annotations.NullMarked;
