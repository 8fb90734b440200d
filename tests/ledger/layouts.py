"""Invented statements, in the layouts of banks and apps. Each has the entries that it should give.

An entry is its day, kind, amount and currency.
"""

LAYOUTS = {
    "chase card": (
        """Transaction Date,Post Date,Description,Category,Type,Amount,Memo
03/14/2026,03/15/2026,WHOLEFDS MKT 10,Groceries,Sale,-54.20,
03/10/2026,03/11/2026,Payment Thank You-Mobile,,Payment,500.00,
03/02/2026,03/03/2026,UNIQLO USA,Shopping,Return,19.90,""",
        "03-14 expense 54.20 USD, 03-10 repayment 500 USD, 03-02 refund 19.90 USD",
    ),
    "chase checking": (
        """Details,Posting Date,Description,Amount,Type,Balance,Check or Slip #
DEBIT,03/16/2026,"CON ED ELECTRIC PPD ID: 24",-88.10,ACH_DEBIT,2911.90,,
CREDIT,03/13/2026,"ACME PAYROLL PPD ID: 11",2500.00,ACH_CREDIT,3000.00,,
DEBIT,03/12/2026,"Online Transfer to SAV ...1100",-300.00,ACCT_XFER,500.00,,""",
        "03-16 expense 88.10 USD, 03-13 income 2500 USD, 03-12 transfer 300 USD",
    ),
    "amex": (
        """Date,Description,Card Member,Account #,Amount
03/21/2026,DELTA AIR LINES,A HOLDER,-71005,312.40
03/18/2026,AUTOPAY PAYMENT - THANK YOU,A HOLDER,-71005,-800.00
03/04/2026,ZQX LLC,A HOLDER,-71005,9.00""",
        "03-21 expense 312.40 USD, 03-18 repayment 800 USD, 03-04 expense 9 USD",
    ),
    "capital one": (
        """Transaction Date,Posted Date,Card No.,Description,Category,Debit,Credit
2026-03-04,2026-03-05,5512,TRADER JOE S,Merchandise,63.10,
2026-03-06,2026-03-06,5512,CAPITAL ONE MOBILE PYMT,Payment/Credit,,200.00""",
        "03-04 expense 63.10 USD, 03-06 repayment 200 USD",
    ),
    "bank of america": (
        """Description,,Summary Amt.
Beginning balance as of 03/01/2026,,"1,000.00"
Total credits,,"2,000.00"
Total debits,,"-45.00"
Ending balance as of 03/31/2026,,"2,955.00"

Date,Description,Amount,Running Bal.
03/01/2026,Beginning balance as of 03/01/2026,,"1,000.00"
03/13/2026,"ACME DES:PAYROLL","2,000.00","3,000.00"
03/20/2026,"COMCAST CABLE","-45.00","2,955.00"
""",
        "03-13 income 2000 USD, 03-20 expense 45 USD",
    ),
    "wells fargo": (
        '''"03/17/2026","-12.50","*","","PURCHASE AUTHORIZED ON 03/16 CHIPOTLE"
"03/13/2026","1500.00","*","","ACME DIRECT DEP"''',
        "03-17 expense 12.50 USD, 03-13 income 1500 USD",
    ),
    "nationwide": (
        '''"Account Name:","FlexAccount ****12345"
"Account Balance:","£950.10"

"Date","Transaction type","Description","Paid out","Paid in","Balance"
"02 Mar 2026","Contactless Payment","TESCO STORES","£49.90","","£950.10"
"03 Mar 2026","Bank credit","ACME LTD","","£1,200.00","£2,150.10"''',
        "03-02 expense 49.90 GBP, 03-03 income 1200 GBP",
    ),
    "monzo": (
        """Transaction ID,Date,Time,Type,Name,Emoji,Category,Amount,Currency,Local amount,\
Local currency,Notes and #tags,Address,Receipt,Description,Category split,Money Out,Money In
tx_01,14/03/2026,08:15:02,Card payment,Pret,,Eating out,-4.35,GBP,-4.35,GBP,,,,PRET,,-4.35,
tx_02,15/03/2026,19:00:40,Card payment,Le Bar,,Holidays,-8.61,GBP,-10.00,EUR,,,,LE BAR,,-8.61,""",
        "03-14 expense 4.35 GBP, 03-15 expense 8.61 GBP",
    ),
    "revolut": (
        """Type,Product,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance
CARD_PAYMENT,Current,2026-03-01 10:00:01,2026-03-02 04:00:00,Lidl,-20.15,0.00,EUR,COMPLETED,79.85
CARD_PAYMENT,Current,2026-03-03 11:00:01,,Uber,-7.00,0.00,EUR,REVERTED,
CARD_REFUND,Current,2026-03-04 12:00:01,2026-03-04 12:00:02,Lidl,2.15,0.00,EUR,COMPLETED,82.00""",
        "03-01 expense 20.15 EUR, 03-04 refund 2.15 EUR",
    ),
    "sparkasse": (
        '''"Auftragskonto";"Buchungstag";"Valutadatum";"Buchungstext";"Verwendungszweck";\
"Beguenstigter/Zahlungspflichtiger";"Betrag";"Waehrung"
"DE02120300000000202051";"02.03.26";"02.03.26";"LASTSCHRIFT";"Miete";"Wohnbau";"-1.050,00";"EUR"
"DE02120300000000202051";"05.03.26";"05.03.26";"GUTSCHRIFT";"Gehalt";"Werk AG";"2.900,55";"EUR"''',
        "03-02 expense 1050 EUR, 03-05 income 2900.55 EUR",
    ),
    "ing": (
        '''"Datum";"Naam / Omschrijving";"Rekening";"Code";"Af Bij";"Bedrag (EUR)";"Mededelingen"
"20260302";"Albert Heijn";"NL69INGB0123456789";"BA";"Af";"31,07";"Pas 001"
"20260303";"Werkgever";"NL69INGB0123456789";"OV";"Bij";"1800,00";"Loon"''',
        "03-02 expense 31.07 EUR, 03-03 income 1800 EUR",
    ),
    "hdfc": (
        """Date,Narration,Chq./Ref.No.,Value Dt,Withdrawal Amt.,Deposit Amt.,Closing Balance
********,********,********,********,********,********,********
14/03/26,UPI-SWIGGY,000012,14/03/26,240.00,,"1,09,760.00"
28/03/26,NEFT CR-ACME,000013,28/03/26,,"1,25,000.00","2,34,760.00"
""",
        "03-14 expense 240 INR, 03-28 income 125000 INR",
    ),
    "marked credits": (
        """Date,Transaction Details,Amount (SGD)
14-Mar-2026,FAIRPRICE,42.80
16-Mar-2026,LAZADA REFUND,10.00 CR""",
        "03-14 expense 42.80 SGD, 03-16 refund 10 SGD",
    ),
    "brackets": (
        """Posted\tPayee\tAmount
Mar 3, 2026\tHardware barn\t($1,204.00)
Mar 4, 2026\tDividend\t$3.10""",
        "03-03 expense 1204 USD, 03-04 income 3.10 USD",
    ),
    "unsigned with balance": (
        """Date,Particulars,Amount,Balance
2026-03-01,POS QWERTY,10.00,90.00
2026-03-02,ZXCV,50.00,140.00
2026-03-03,ASDF,15.50,124.50""",
        "03-01 expense 10 USD, 03-02 income 50 USD, 03-03 expense 15.50 USD",
    ),
    "card in digits": (
        """Following data is valid as of 20260331:

Item #,Card #,Transaction Date,Posting Date,Transaction Amount,Description
1,'5100000000004561',20260311,20260312,3.27,ZED MART
2,'5100000000004561',20260312,20260315,6.0,WYE MART""",
        "03-11 expense 3.27 USD, 03-12 expense 6 USD",
    ),
    "meituan": (
        """美团交易账单明细
【美团交易账单明细列表】
交易创建时间,交易成功时间,交易类型,订单标题,收/支,支付方式,订单金额,实付金额,交易单号,商家单号,备注
2026-03-02 12:00:01,2026-03-02 12:00:09,支付,面馆,支出,美团月付,¥22.30,¥20.10,260302001,A1,/
2026-03-03 12:00:01,2026-03-03 12:00:09,退款,蛋挞,收入,微信支付,¥9.00,¥9.00,260303001,A2,/
2026-03-04 12:00:01,2026-03-04 12:00:09,还款,月付,支出,卡(3147),¥48.00,¥48.00,260304001,A3,/""",
        "03-02 expense 20.10 CNY, 03-03 refund 9 CNY, 03-04 repayment 48 CNY",
    ),
    "alipay 2021": (
        """收/支 ,交易对方 ,对方账号 ,商品说明 ,收/付款方式 ,金额 ,交易状态 ,交易分类 ,交易订单号 ,\
商家订单号 ,交易时间 ,
支出 ,书店 ,/ ,基金投资入门 ,花呗 ,39.00 ,交易成功 ,文化休闲 ,2026030201 ,B1 ,2026-03-02 09:00:01 ,
其他 ,花呗 ,/ ,花呗主动还款 ,余额 ,39.00 ,还款成功 ,信用借还 ,2026030901 , ,2026-03-09 09:00:01 ,
支出 ,鞋店 ,/ ,鞋 , ,200.00 ,等待付款 ,服饰装扮 ,2026031001 ,B2 ,2026-03-10 09:00:01 ,""",
        "03-02 expense 39 CNY, 03-09 repayment 39 CNY",
    ),
    "alipay balance": (
        """#支付宝收支明细
流水号,时间,名称,备注,收入,支出,账户余额（元）,资金渠道
30001234,2026-03-02 10:00:05,早餐铺,,,-8.00,92.00,支付宝
30001235,2026-03-03 10:00:05,收款,,20.00,,112.00,支付宝""",
        "03-02 expense 8 CNY, 03-03 income 20 CNY",
    ),
    "debit and credit words": (
        """序号,交易日期,交易时间,交易类型,借贷,交易金额,余额,对方账号,对方户名,交易地点,摘要
1,2026-03-21,00:00:00,存款利息,贷 Cr,1.23,101.23,1323,应付利息,批处理,
2,2026-03-22,13:15:12,网上支付,借 Dr,30.00,71.23,6666,网上国网,网上国网,""",
        "03-21 income 1.23 CNY, 03-22 expense 30 CNY",
    ),
    "times in digits": (
        """交易日期,交易时间,交易摘要,交易金额,本次余额,对手信息,日 志 号,交易渠道,交易附言
20260301,093456,工资,+9000.00,9100.00,某公司,3693,网银,
20260303,,正常还款,-2345.89,6754.11,1234123412,1112
20260304,,利息税,+0.00,6754.11,--,0000,,""",
        "03-01 income 9000 CNY, 03-03 repayment 2345.89 CNY",
    ),
    "unsigned card": (
        """交易日期,记账日期,交易说明,交易币种/金额,入账币种/金额
2026-03-10,2026-03-10,退货 某网店,CNY 12.18,CNY 12.18
2026-03-11,2026-03-11,信用卡还款 跨行还款,CNY66.60,CNY 66.60
2026-03-12,2026-03-13,消费 某面馆,CNY 2.99,CNY 2.99
2026-03-18,2026-03-18,消费 Suica,JPY 1000.00,CNY 49.85""",
        "03-10 refund 12.18 CNY, 03-11 repayment 66.60 CNY, 03-12 expense 2.99 CNY, "
        "03-18 expense 49.85 CNY",
    ),
    "a web page": (
        """<html><body><table><tr><td>账号：6217****8890</td></tr>
<tr><th>交易日期</th><th>借方发生额</th><th>贷方发生额</th><th>摘要</th></tr>
<tr><td>2026年3月2日</td><td>1,280.00</td><td></td><td>消费</td></tr></table></body></html>""",
        "03-02 expense 1280 CNY",
    ),
    "unknown words": (
        """Päivä;Saaja;Määrä EUR;Jäljellä
14.03.2026;K-Market;-12,40;87,60
15.03.2026;Palkka;100,00;187,60
16.03.2026;Alko;-7,60;180,00""",
        "03-14 expense 12.40 EUR, 03-15 income 100 EUR, 03-16 expense 7.60 EUR",
    ),
    "ofx 2": (
        """<?xml version="1.0" encoding="UTF-8"?><?OFX OFXHEADER="200" VERSION="211"?>
<OFX><CREDITCARDMSGSRSV1><CCSTMTTRNRS><CCSTMTRS><CURDEF>EUR</CURDEF>
<CCACCTFROM><ACCTID>XXXX4242</ACCTID></CCACCTFROM><BANKTRANLIST>
<STMTTRN><TRNTYPE>DEBIT</TRNTYPE><DTPOSTED>20260302233000[-8:PST]</DTPOSTED><TRNAMT>-4,50</TRNAMT>
<FITID>1</FITID><NAME>Café &amp; Co</NAME></STMTTRN>
<STMTTRN><TRNTYPE>CREDIT</TRNTYPE><DTPOSTED>20260305</DTPOSTED><TRNAMT>100</TRNAMT>
<FITID>2</FITID><NAME>PAYMENT</NAME></STMTTRN>
</BANKTRANLIST></CCSTMTRS></CCSTMTTRNRS></CREDITCARDMSGSRSV1></OFX>""",
        "03-02 expense 4.50 EUR, 03-05 repayment 100 EUR",
    ),
    "paypal": (
        '''"Date","Time","TimeZone","Name","Type","Status","Currency","Gross","Fee",\
"Net","Transaction ID","Balance"
"03/14/2026","10:02:11","PDT","Kite Shop","Express Checkout Payment",\
"Completed","USD","-20.00","0.00","-20.00","1AB","80.00"
"03/16/2026","11:40:00","PDT","Ana Ruiz","General Payment","Completed","USD",\
"100.00","-3.20","96.80","2CD","176.80"''',
        "03-14 expense 20 USD, 03-16 income 100 USD, 03-16 expense 3.20 USD",
    ),
    "revolut with fees": (
        """Type,Product,Started Date,Completed Date,Description,Amount,Fee,Currency,\
State,Balance
ATM,Current,2026-03-02 10:00:05,2026-03-03 09:00:00,Cash at Rua Nova,-200.00,\
4.00,EUR,COMPLETED,296.00
FEE,Current,2026-03-04 01:00:05,2026-03-04 01:00:05,Premium plan,0.00,8.99,\
EUR,COMPLETED,287.01
CARD_PAYMENT,Current,2026-03-05 12:00:05,,Kiosk,-3.00,0.03,EUR,REVERTED,""",
        "03-02 expense 200 EUR, 03-02 expense 4 EUR, 03-04 expense 8.99 EUR",
    ),
    "fee inside the amount": (
        """Date,Amount,Currency,Description,Running Balance,Total fees
14-03-2026,-10.00,GBP,Card transaction at Deli,490.00,0.00
15-03-2026,-101.20,GBP,Sent money to Ivo Marek,388.80,1.20""",
        "03-14 expense 10 GBP, 03-15 expense 101.20 GBP",
    ),
    "capitec": (
        """Nr,Account,Posting Date,Transaction Date,Description,Money In,Money Out,Fee,\
Balance
1,1400112233,2026-03-02,2026-03-02 09:10,Salary Umoya,9000.00,,,9100.00
2,1400112233,2026-03-03,2026-03-03 12:00,ATM Cash Withdrawal,,-500.00,-10.00,\
8590.00
3,1400112233,2026-03-31,2026-03-31 23:00,Monthly Account Admin Fee,,,-7.50,\
8582.50""",
        "03-02 income 9000 USD, 03-03 expense 500 USD, 03-03 expense 10 USD, "
        "03-31 expense 7.50 USD",
    ),
    "chinese fee": (
        """交易时间,收/支,交易金额,手续费,账户余额,对方户名,摘要
2026-03-02 10:00:01,收入,500.00,0.00,3500.00,某公司,报销
2026-03-03 10:00:01,支出,2000.00,2.00,1498.00,王某,跨行汇款""",
        "03-02 income 500 CNY, 03-03 expense 2000 CNY, 03-03 expense 2 CNY",
    ),
    "kotak": (
        """Sl. No.,Date,Description,Chq / Ref number,Amount,Dr / Cr,Balance,Dr / Cr
1,14-03-2026,UPI/Metro,UPI-1,60.00,DR,940.00,CR
2,15-03-2026,IMPS from Asha,IMPS-2,500.00,CR,"1,440.00",CR""",
        "03-14 expense 60 INR, 03-15 income 500 INR",
    ),
    "union (Dr)": (
        """Date,Tran Id,Remarks,Amount (Rs.),Balance (Rs.)
14/03/2026,S1,UPI/Qq,250.00 (Dr),750.00 (Cr)
15/03/2026,S2,UPI/Zz,100.00 (Cr),850.00 (Cr)""",
        "03-14 expense 250 INR, 03-15 income 100 INR",
    ),
    "citi card": (
        """Status,Date,Description,Debit,Credit,Member Name
Cleared,03/14/2026,SAFEWAY 12,41.10,,A HOLDER
Cleared,03/15/2026,"ONLINE PAYMENT, THANK YOU",,-300.00,A HOLDER
Cleared,03/16/2026,GAP 77,,-25.00,A HOLDER""",
        "03-14 expense 41.10 USD, 03-15 repayment 300 USD, 03-16 refund 25 USD",
    ),
    "apple card": (
        """Transaction Date,Clearing Date,Description,Merchant,Category,Type,\
Amount (USD),Purchased By
03/14/2026,03/15/2026,ZQX 12 MAIN ST,Zqx,Other,Purchase,14.00,A Holder
03/15/2026,03/15/2026,\
ACH DEPOSIT INTERNET TRANSFER FROM ACCOUNT ENDING IN 1100,Ach Deposit,Payment,\
Payment,-250.00,A Holder
03/17/2026,03/18/2026,WVU STORE (RETURN),Wvu,Other,Credit,-9.00,A Holder""",
        "03-14 expense 14 USD, 03-15 repayment 250 USD, 03-17 refund 9 USD",
    ),
    "rabobank": (
        '''"IBAN/BBAN","Munt","Datum","Rentedatum","Bedrag","Saldo na trn",\
"Naam tegenpartij","Omschrijving-1"
"NL00RABO0123456789","EUR","2026-03-14","2026-03-14","-12,40","+987,60",\
"Jumbo","Pas 012"
"NL00RABO0123456789","EUR","2026-03-15","2026-03-15","+1.250,00","+2.237,60",\
"Werk BV","Loon"''',
        "03-14 expense 12.40 EUR, 03-15 income 1250 EUR",
    ),
    "french": (
        """Date;Libellé;Débit euros;Crédit euros
14/03/2026;CARTE MONOPRIX;1 023,40;
15/03/2026;VIR SALAIRE;;2 100,00""",
        "03-14 expense 1023.40 EUR, 03-15 income 2100 EUR",
    ),
    "dkb": (
        '''"Buchungsdatum";"Wertstellung";"Status";"Zahlungspflichtige*r";\
"Zahlungsempfänger*in";"Verwendungszweck";"Umsatztyp";"Betrag (€)"
"16.04.26";"16.04.26";"Vorgemerkt";"Ich";"Aral";"Karte";"Ausgang";"-50"
"15.04.26";"15.04.26";"Gebucht";"Ich";"Rewe";"Karte";"Ausgang";"-23,5"
"14.04.26";"14.04.26";"Gebucht";"Werk AG";"Ich";"Gehalt";"Eingang";"2.400"''',
        "04-15 expense 23.50 EUR, 04-14 income 2400 EUR",
    ),
    "hang seng": (
        '''日期,交易詳情,存入,支出,結餘 (HKD)
2026/04/13,惠康,,120.50,"9,879.50"
2026/04/14,利息,1.20,,"9,880.70"''',
        "04-13 expense 120.50 HKD, 04-14 income 1.20 HKD",
    ),
    "nordea": (
        """Bokföringsdag;Belopp;Rubrik;Saldo;Valuta
2026/04/14;-249,00;ICA NARA;1751,00;SEK
2026/04/13;500,00;Swish;2000,00;SEK
2026/04/12;-40,00;SL;1500,00;SEK""",
        "04-14 expense 249 SEK, 04-13 income 500 SEK, 04-12 expense 40 SEK",
    ),
    "momo": (
        """Date & Time,Payment Type,To/From,Amount,Fees,Balance,Currency
13 Apr 2026 10:00,CASH IN,Agent,+200.00,0.00,250.00,GHS
14 Apr 2026 11:00,MOMO USER,Kofi,-100.00,0.75,149.25,GHS""",
        "04-13 income 200 GHS, 04-14 expense 100 GHS, 04-14 expense 0.75 GHS",
    ),
    "cash app": (
        """Transaction ID,Date,Transaction Type,Currency,Amount,Fee,Net Amount,Status,\
Notes,Name of sender/receiver
a1,2026-04-13 10:00:00 EDT,Sent P2P,USD,-$50.00,-$1.50,-$51.50,PAYMENT SENT,\
rent,Lee
a2,2026-04-14 10:00:00 EDT,Received P2P,USD,$20.00,$0,$20.00,\
PAYMENT DEPOSITED,lunch,Sam""",
        "04-13 expense 50 USD, 04-13 expense 1.50 USD, 04-14 income 20 USD",
    ),
    "a bank's name for a refund": (
        """交易日期,币别,金额,余额,交易名称,附言,对方账户名
2026-03-03,人民币,-88.80,3021.15,网上快捷支付,支付宝-盒马,支付宝-盒马
2026-03-06,人民币,20.00,3041.15,网上快捷退款,支付宝-盒马,支付宝-盒马""",
        "03-03 expense 88.80 CNY, 03-06 refund 20 CNY",
    ),
    "money moved within a wallet": (
        """Date,Type,Description,Amount,Currency
2026-03-01,General Card Deposit,,15.99,GBP
2026-03-02,Pot transfer,Holiday,-25.00,GBP
2026-03-03,EXCHANGE,Exchanged to EUR,-100.00,GBP
2026-03-04,,Converted 20.00 GBP to 23.20 EUR,-20.00,GBP
2026-03-05,Standard Transfer,,-24.00,GBP
2026-03-06,,Transfer : Savings,-30.00,GBP
2026-03-07,Instant Transfer,A Friend,-5.00,GBP
2026-03-08,Fee,Currency conversion,-0.50,GBP""",
        "03-01 transfer 15.99 GBP, 03-02 transfer 25 GBP, 03-03 transfer 100 GBP, "
        "03-04 transfer 20 GBP, 03-05 transfer 24 GBP, 03-06 transfer 30 GBP, "
        "03-07 expense 5 GBP, 03-08 expense 0.50 GBP",
    ),
}
