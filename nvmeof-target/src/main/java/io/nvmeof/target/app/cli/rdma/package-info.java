/** {@code nvmeof rdma}. Internal. */
@NullMarked
package io.nvmeof.target.app.cli.rdma;

import org.jspecify.annotations.NullMarked;
