clushible_module(connection clushible_base clushible_sys Boost::boost OpenSSL::Crypto
                 PkgConfig::libssh2 Threads::Threads)
