# Makes the document that ?wsdl serves from a WSDL in wsdl/: the schemas stand inside it, and each
# SOAP 1.1 binding and port gets a SOAP 1.2 twin. wsdl2h needs only the one.

function include(file,    line) {
    while ((getline line < file) > 0) {
        sub(/ schemaLocation="[^"]*"/, "", line)
        if (line !~ /^<\?xml/)
            print "    " line
    }
}

/<\/?xsd:schema>/ { next }

match($0, /schemaLocation="[^"]*/) {
    include("wsdl/" substr($0, RSTART + 16, RLENGTH - 16))
    next
}

{ print }

/<wsdl:(binding|port) /, /<\/wsdl:(binding|port)>/ { twin = twin $0 "\n" }

/<\/wsdl:(binding|port)>/ {
    gsub(/<soap:/, "<soap12:", twin)
    gsub(/Soap11/, "Soap12", twin)
    sub(/>/, " xmlns:soap12=\"http://schemas.xmlsoap.org/wsdl/soap12/\">", twin)
    printf "%s", twin
    twin = ""
}
