/* wsdl2h always imports WS-Addressing. The typemap leaves nothing of it to declare. */
